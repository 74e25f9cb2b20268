import { read, SSF, set_cptable as setCodePages, type WorkBook } from '@e965/xlsx';
import * as codePages from '@e965/xlsx/dist/cpexcel.full.mjs';
import { CisternError } from '../../common/errors.ts';
import { ENCRYPTED, unsupported } from '../text/detect.ts';
import { type NumberStyle, numberStyle } from '../xlsx/read/numbers.ts';
import { damaged } from '../zip/archive.ts';
import { findStream } from './compound.ts';
import { keepOnlyValues } from './records.ts';

const FIRST_CUSTOM_FORMAT = 164;
const BUILT_IN_MARK = '\0';

// Excel 95 wrote text in the code page of its machine.
setCodePages(codePages);

export function parseXls(file: Buffer): WorkBook {
  try {
    const stream = findStream(file, ['Workbook', 'Book']);
    if (!stream) throw unsupported('an old Office file other than a workbook');
    keepOnlyValues(stream);
    resetFormats();
    const options = { type: 'buffer', dense: true, cellNF: true, cellText: false, cellFormula: false } as const;
    const workbook = read(stream, options);
    if (workbook.SheetNames.length === 0) throw damaged('it lists no sheets');
    return workbook;
  } catch (error) {
    if (file.includes('EncryptedPackage', 0, 'utf16le')) throw unsupported(ENCRYPTED);
    throw error instanceof CisternError ? error : damaged('a record cannot be read as .xls');
  }
}

/** The style that a parsed cell's format stands for. */
export function styleOfFormat(format: string): NumberStyle {
  return format.startsWith(BUILT_IN_MARK) ? numberStyle(Number(format.slice(1)), undefined) : numberStyle(0, format);
}

/**
 * The library keeps one table of formats for all files, and lacks the East Asian dates. So each file starts from a table
 * in which a built-in format is only its number.
 */
function resetFormats(): void {
  const table: Record<string, string> = SSF.get_table();
  for (const id of Object.keys(table)) delete table[id];
  for (let id = 0; id < FIRST_CUSTOM_FORMAT; id++) table[id] = BUILT_IN_MARK + id;
}
