import { ENCRYPTED, unsupported } from '../text/detect.ts';
import { damaged } from '../zip/archive.ts';
import { checkSharedStrings } from './strings.ts';

const [BOF, EOF, FILE_PASS, CONTINUE, SST, FORMULA] = [0x809, 0x0a, 0x2f, 0x3c, 0xfc, 0x06];
/** The records that values depend on, by their names in [MS-XLS] 2.3, and the fewest bytes that each can have. */
const RECORDS: Record<string, [type: number, leastBytes: number]> = {
  BOF: [BOF, 4],
  BoolErr: [0x205, 8],
  BoundSheet8: [0x85, 7],
  CodePage: [0x42, 2],
  Date1904: [0x22, 2],
  Dimensions: [0x200, 8],
  EOF: [EOF, 0],
  Format: [0x41e, 3],
  Formula: [FORMULA, 22],
  Label: [0x204, 8],
  LabelSst: [0xfd, 10],
  MergeCells: [0xe5, 2],
  MulRk: [0xbd, 6],
  Number: [0x203, 14],
  RK: [0x27e, 10],
  Row: [0x208, 16],
  RString: [0xd6, 8],
  SST: [SST, 8],
  String: [0x207, 2],
  XF: [0xe0, 16],
};
const LEAST_BYTES = new Map(Object.values(RECORDS));
/** Uncalced, which the library steps over. */
const IGNORED = 0x5e;
/** Where a formula has the length of its expression, and the length that makes the library skip it. */
const EXPRESSION = { at: 20, skipped: 0xffff };

/**
 * Hides from the library, in place, all that no value depends on, and checks the rest. The library trusts every length
 * and count: it can fail on a drawing, and visits each cell that a link claims to cover, which may be billions.
 */
export function keepOnlyValues(stream: Buffer): void {
  // It would take any other start for one of the many other formats that it reads.
  if (stream.readUInt16LE() !== BOF) throw damaged('its first record is missing');
  const stringTables: Buffer[][] = [];
  let depth = 0;
  let continued = BOF;
  for (let at = 0; at + 4 <= stream.length; at += 4 + stream.readUInt16LE(at + 2)) {
    const type = stream.readUInt16LE(at);
    // Padding follows the last sheet.
    if (depth === 0 && type !== BOF) break;
    if (type === FILE_PASS) throw unsupported(ENCRYPTED);
    const body = stream.subarray(at + 4, at + 4 + stream.readUInt16LE(at + 2));
    if (body.length < (LEAST_BYTES.get(type) ?? 0) || (type === EOF && body.length > 0)) {
      throw damaged('a record has the wrong length');
    }
    if (type !== CONTINUE) continued = type;
    if (type === BOF) depth++;
    else if (type === EOF) depth--;
    else if (type === FORMULA) body.writeUInt16LE(EXPRESSION.skipped, EXPRESSION.at);
    else if (type === SST) stringTables.push([body]);
    else if (continued === SST) stringTables.at(-1)?.push(body);
    else if (!LEAST_BYTES.has(continued)) stream.writeUInt16LE(IGNORED, at);
  }
  if (depth > 0) throw damaged('a sheet has no end');
  for (const bodies of stringTables) checkSharedStrings(bodies);
}
