import { buffer } from 'node:stream/consumers';
import { ZipFile } from 'yazl';

export function zipOf(parts, options = {}) {
  const zip = new ZipFile();
  for (const [name, content] of Object.entries(parts)) zip.addBuffer(Buffer.from(content), name, options);
  zip.end();
  return buffer(zip.outputStream);
}

const FORMATS = { date: 14, timestamp: 22, time: 21, elapsed: 46, custom: 164, days: 165, zip: 166 };
const STYLES = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-407]d\\. mmmm yyyy;@"/>
  <numFmt numFmtId="165" formatCode="[Red]0.0 &quot;days&quot;"/><numFmt numFmtId="166" formatCode="00000"/></numFmts>
  <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
  <cellXfs><xf numFmtId="0"/>${Object.values(FORMATS).map((id) => `<xf numFmtId="${id}"/>`)}</cellXfs></styleSheet>`;

/** A number cell with one of the formats above. */
export const styled = (format, value) => ({
  xml: `<c s="${Object.keys(FORMATS).indexOf(format) + 1}"><v>${value}</v></c>`,
});

function cellXml(cell) {
  if (cell === null) return '<c/>';
  if (typeof cell === 'string') return `<c t="inlineStr"><is><t>${cell}</t></is></c>`;
  return cell.xml ?? `<c t="${typeof cell === 'boolean' ? 'b' : 'n'}"><v>${Number(cell)}</v></c>`;
}

/** A workbook from rows of cells by sheet name. A cell is a value, or `{xml}`. */
export function workbookOf(
  sheets,
  { hidden = [], strings = '', from1904 = false, awaitsComputing = false, merges = [] } = {},
) {
  const names = Object.keys(sheets);
  const link = (id, type, target) => `<Relationship Id="${id}" Type="relationships/${type}" Target="${target}"/>`;
  const listed = names.map(
    (name, id) => `<sheet name="${name}" r:id="${id}" state="${hidden.includes(name) ? 'hidden' : 'visible'}"/>`,
  );
  const parts = {
    'xl/workbook.xml': `<workbook><workbookPr date1904="${from1904}"/><sheets>${listed}</sheets>
      <calcPr fullCalcOnLoad="${awaitsComputing}"/></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${names.map((_, id) => link(id, 'worksheet', `/xl/${id}.xml`))}
      ${link('a', 'styles', 'styles.xml')}${link('b', 'sharedStrings', 'strings.xml')}</Relationships>`,
    'xl/styles.xml': STYLES,
    'xl/strings.xml': `<sst>${strings}</sst>`,
  };
  for (const [id, name] of names.entries()) {
    const rows = sheets[name].map((cells) => `<row>${cells.map(cellXml).join('')}</row>`);
    parts[`xl/${id}.xml`] =
      `<x:worksheet><x:sheetData>${rows.join('')}</x:sheetData>${merges.map((ref) => `<mergeCell ref="${ref}"/>`).join('')}</x:worksheet>`;
  }
  return zipOf(parts);
}
