import { ENCRYPTED, unsupported } from '../text/detect.ts';
import { damaged } from '../zip/archive.ts';

/** Record types, by their names in [MS-XLS] 2.3. */
const [BOF, EOF, FILE_PASS, CONTINUE] = [0x809, 0x0a, 0x2f, 0x3c];
const BOOK_RECORDS = { BoundSheet8: 0x85, CodePage: 0x42, Date1904: 0x22, Format: 0x41e, SST: 0xfc, XF: 0xe0 };
const SHEET_RECORDS = { Dimensions: 0x200, MergeCells: 0xe5, Row: 0x208 };
const NUMBER_RECORDS = { BoolErr: 0x205, Formula: 0x06, MulRk: 0xbd, Number: 0x203, RK: 0x27e };
const TEXT_RECORDS = { Label: 0x204, LabelSst: 0xfd, RString: 0xd6, String: 0x207 };
const NEEDED = new Set([
  BOF,
  EOF,
  ...[BOOK_RECORDS, SHEET_RECORDS, NUMBER_RECORDS, TEXT_RECORDS].flatMap((types) => Object.values(types)),
]);
/** Uncalced, which SheetJS steps over. */
const IGNORED = 0x5e;

/**
 * Hides from the library, in place, every record that no value depends on. It can fail on a drawing or a comment, and
 * it visits every cell that a link claims to cover, which may be billions.
 */
export function keepOnlyValues(stream: Buffer): void {
  // The library would take any other start for one of the many other formats that it reads.
  if (stream.readUInt16LE() !== BOF) throw damaged('its first record is missing');
  let depth = 0;
  let isNeeded = false;
  for (let at = 0; at + 4 <= stream.length; at += 4 + stream.readUInt16LE(at + 2)) {
    const type = stream.readUInt16LE(at);
    // Padding follows the last sheet.
    if (depth === 0 && type !== BOF) break;
    if (type === FILE_PASS) throw unsupported(ENCRYPTED);
    if (type === BOF) depth++;
    else if (type === EOF) depth--;
    if (type !== CONTINUE) isNeeded = NEEDED.has(type);
    if (!isNeeded) stream.writeUInt16LE(IGNORED, at);
  }
  if (depth > 0) throw damaged('a sheet has no end');
}
