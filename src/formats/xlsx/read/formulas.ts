import type { ZipArchive } from '../../zip/archive.ts';
import { parseXmlInSteps } from '../../zip/xml.ts';

/** Whether any formula of a sheet has a result other than 0, which is what XlsxWriter saves for want of one. */
export async function hasComputedFormula(archive: ZipArchive, part: string): Promise<boolean> {
  let inFormulaCell = false;
  let inResult = false;
  let found = false;
  const steps = parseXmlInSteps(archive, part, {
    open(name) {
      if (name === 'c' || name === 'f') inFormulaCell = name === 'f';
      inResult = inFormulaCell && name === 'v';
    },
    text(text) {
      found ||= inResult && text !== '0';
    },
    close() {
      inResult = false;
    },
  });
  for await (const _ of steps) if (found) break;
  return found;
}
