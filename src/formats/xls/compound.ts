import { damaged } from '../zip/archive.ts';

/** Offsets in the header and in a directory entry, from [MS-CFB] 2.2 and 2.6.1. */
const HEADER = {
  sectorShift: 30,
  tableSectors: 44,
  directory: 48,
  miniTable: 60,
  moreTables: 68,
  tables: 76,
  end: 512,
};
const ENTRY = { nameBytes: 64, left: 68, right: 72, child: 76, start: 116, size: 120, end: 128 };
const MINI = { sectorBytes: 64, below: 4096 };

/**
 * The first of the named streams at the top of a compound file, the container of Office files before 2007.
 * SheetJS's own reader never leaves a chain of sectors that loops, and takes a file that was cut short for a whole one.
 */
export function findStream(file: Buffer, names: string[]): Buffer | undefined {
  const sectorBytes = file.readUInt16LE(HEADER.sectorShift) === 12 ? 4096 : 512;
  const sectors = file.subarray(sectorBytes);
  const table = sectorTable(file, sectors, sectorBytes);
  const chainAt = (start: number): Buffer => readChain(sectors, sectorBytes, table, start);
  const directory = chainAt(file.readInt32LE(HEADER.directory));
  const entries = topEntries(directory);
  const entry = names.map((name) => entries.get(name.toLowerCase())).find(Boolean);
  if (!entry) return undefined;

  const [start, size] = [entry.readInt32LE(ENTRY.start), entry.readUInt32LE(ENTRY.size)];
  const smallStream = (): Buffer => {
    const miniTable = chainAt(file.readInt32LE(HEADER.miniTable));
    return readChain(chainAt(directory.readInt32LE(ENTRY.start)), MINI.sectorBytes, miniTable, start);
  };
  const bytes = size < MINI.below ? smallStream() : chainAt(start);
  if (bytes.length < size) throw damaged('its end is missing');
  return bytes.subarray(0, size);
}

function sectorAt(sectors: Buffer, sectorBytes: number, index: number): Buffer {
  if (index < 0 || index * sectorBytes >= sectors.length) throw damaged('a sector is missing');
  return sectors.subarray(index * sectorBytes, (index + 1) * sectorBytes);
}

/** For each sector, the number of the next in its stream. */
function sectorTable(file: Buffer, sectors: Buffer, sectorBytes: number): Buffer {
  const count = file.readUInt32LE(HEADER.tableSectors);
  if (count * sectorBytes > sectors.length) throw damaged('a sector is missing');
  const parts: Buffer[] = [];
  let list = file.subarray(HEADER.tables, HEADER.end);
  let nextList = file.readInt32LE(HEADER.moreTables);
  for (; parts.length < count; list = list.subarray(4)) {
    if (list.length === 0) {
      const sector = sectorAt(sectors, sectorBytes, nextList);
      [list, nextList] = [sector.subarray(0, -4), sector.readInt32LE(sectorBytes - 4)];
    }
    parts.push(sectorAt(sectors, sectorBytes, list.readInt32LE()));
  }
  return Buffer.concat(parts);
}

function readChain(sectors: Buffer, sectorBytes: number, table: Buffer, start: number): Buffer {
  const parts: Buffer[] = [];
  for (let index = start; index >= 0; index = table.readInt32LE(index * 4)) {
    if (parts.length * sectorBytes > sectors.length) throw damaged('its sectors form a loop');
    parts.push(sectorAt(sectors, sectorBytes, index));
  }
  return Buffer.concat(parts);
}

/** Not those further down, which belong to embedded documents. */
function topEntries(directory: Buffer): Map<string, Buffer> {
  const entries = new Map<string, Buffer>();
  const indexes = new Set([directory.readInt32LE(ENTRY.child)]);
  for (const index of indexes) {
    if (index < 0) continue;
    const entry = sectorAt(directory, ENTRY.end, index);
    entries.set(entry.toString('utf16le', 0, entry.readUInt16LE(ENTRY.nameBytes) - 2).toLowerCase(), entry);
    indexes.add(entry.readInt32LE(ENTRY.left)).add(entry.readInt32LE(ENTRY.right));
  }
  return entries;
}
