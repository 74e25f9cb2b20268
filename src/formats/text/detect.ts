import { CisternError } from '../../common/errors.ts';
import { readEdge } from './files.ts';

export type FileFormat = 'parquet' | 'arrow' | 'gzip' | 'zip' | 'xls' | 'text';

export const ENCRYPTED = 'an encrypted workbook or document';

const SIGNATURES: [FileFormat, hex: RegExp][] = [
  // PAR1 could start a CSV header, so a control byte of the Thrift that follows is required too. PARE is encrypted.
  ['parquet', /^504152(31|45)(..){0,16}(0[0-8]|1.)/],
  ['arrow', /^(4152524f57310000|ffffffff)/],
  ['gzip', /^1f8b/],
  ['zip', /^504b(0304|0506)/],
  // The container of all Office files before 2007, and of encrypted ones since.
  ['xls', /^d0cf11e0a1b11ae1/],
];
const JSON_START = /^(\{\s*("(?:[^"\\]|\\.)*"\s*:|\})|\[\s*([{["\]]|(-?\d[\d.eE+-]*|true|false|null)\s*(,|\]\s*$)))/;

/** Text that would pass for a CSV file of nonsense. */
const OTHER_TEXT: [name: string, start: RegExp][] = [
  ['a PDF document', /^%PDF-/],
  ['an RTF document', /^\{\\rtf/],
  ['JSON inside a Markdown code fence or below a comment', /^(```|\/\/|#).*\r?\n\s*((\[\s*)?\{\s*"[^"]*"\s*:|\[\s*\[)/],
  ['HTML or XML', /^<(\?xml|!doctype|!--|(html|head|body|table|div|svg)\b|[\w:]+[^>\n]*>\s*<)/i],
];

/** What a file is, by its first bytes. One that Cistern cannot read is refused by name. */
export async function detectFormat(path: string, encoding: string | undefined): Promise<FileFormat> {
  const head = await readEdge(path, 'start', 8192);
  const hex = head.toString('hex', 0, 32);
  const known = SIGNATURES.find(([, signature]) => signature.test(hex));
  if (known) return known[0];
  if (/^(fffe|feff)/.test(hex) || /^utf-?16/i.test(encoding ?? '')) return 'text';

  const controls = head.filter((byte) => byte < 9 || (byte > 13 && byte < 26)).length;
  if (controls === 0) return 'text';
  // Asked only now, because short signatures also match text: a header that starts with BMI is no bitmap.
  const { fileTypeFromBuffer } = await import('file-type');
  const type = await fileTypeFromBuffer(head).catch(() => undefined);
  if (type) throw unsupported(`of type ${type.ext} (${type.mime})`);
  if (controls > 1 && controls * 50 > head.length) throw unsupported('binary data of an unknown kind');
  return 'text';
}

/** Whether UTF-8 text starts as JSON or NDJSON does. */
export async function isJson(path: string): Promise<boolean> {
  return JSON_START.test((await readEdge(path, 'start', 2 ** 16)).toString().trimStart());
}

export function refuseOtherText(head: string): void {
  const start = head.trimStart().slice(0, 2 ** 16);
  const other = OTHER_TEXT.find(([, pattern]) => pattern.test(start));
  if (other) throw unsupported(other[0]);
}

export function unsupported(what: string): CisternError {
  return new CisternError(
    'bad_data',
    `The file is ${what}, which Cistern does not read.`,
    'Send CSV, TSV, JSON, NDJSON, Parquet, Arrow IPC, or an .xlsx, .xls or .ods workbook with no password; plain, gzipped or zipped. ' +
      'UTF-16 text without a byte-order mark needs options.encoding.',
  );
}
