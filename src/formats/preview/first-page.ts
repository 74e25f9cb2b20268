import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Json } from '../../common/json.ts';
import { isFullDisk } from '../../store/full-disk.ts';
import { buildPage, PageRows, type ResultColumn, rowLine } from './build.ts';
import type { FirstPage, Spool, Spooling } from './page.ts';

/** A result as an engine sends it. Its columns are known once a batch has come. */
export interface RunningQuery {
  columns(): ResultColumn[];
  batches: AsyncIterable<Iterable<Json[]>>;
}

const WRITE_LENGTH = 2 ** 20;

/** One row more than can be used shows whether any were left out. */
export function rowsToRead(limit: number, spooling?: Spooling): number {
  return Math.max(limit, spooling?.leastRows ?? 0, spooling?.enoughRows ?? 0) + 1;
}

/** The first page and the spool come from one run, so they agree whatever the query does. */
export async function readFirstPage(query: RunningQuery, limit: number, spooling?: Spooling): Promise<FirstPage> {
  const first = new PageRows(limit);
  const pageOf = (): FirstPage => buildPage(query.columns(), first.rows, limit);
  let file: SpoolFile | undefined;
  try {
    for await (const batch of query.batches) {
      for (const row of batch) {
        if (file) {
          if (file.isFull) return { ...pageOf(), spool: await file.end(false) };
          file.add(row);
          if (file.mustWrite) await file.write();
        } else if (!first.add(row)) {
          if (!spooling) return pageOf();
          file = new SpoolFile(spooling, query.columns(), first.rows);
          if (file.isFull) return { ...pageOf(), spool: await file.end(false) };
        }
      }
    }
    const page = pageOf();
    if (!page.more || !spooling) return page;
    file ??= new SpoolFile(spooling, query.columns(), first.rows);
    return { ...page, spool: await file.end(file.rows < rowsToRead(limit, spooling)) };
  } catch (error) {
    if (!file || !isFullDisk(error)) throw error;
    return pageOf();
  }
}

class SpoolFile {
  rows = 0;
  readonly #spooling: Spooling;
  #unwritten = '';
  #bytes = 0;
  #longestLine = 0;
  #started = false;

  constructor(spooling: Spooling, columns: ResultColumn[], rows: Json[][]) {
    this.#spooling = spooling;
    this.#addLine(JSON.stringify(columns));
    for (const row of rows) this.add(row);
  }

  get isFull(): boolean {
    const { leastRows, enoughRows, enoughBytes, mostBytes } = this.#spooling;
    if (this.#bytes >= mostBytes) return true;
    return this.rows >= leastRows && (this.rows >= enoughRows || this.#bytes >= enoughBytes);
  }

  get mustWrite(): boolean {
    return this.#unwritten.length >= WRITE_LENGTH;
  }

  add(row: Json[]): void {
    this.rows += 1;
    this.#addLine(rowLine(row));
  }

  async write(): Promise<void> {
    const { path } = this.#spooling;
    if (!this.#started) await mkdir(dirname(path), { recursive: true });
    await (this.#started ? appendFile : writeFile)(path, this.#unwritten);
    this.#started = true;
    this.#unwritten = '';
  }

  async end(whole: boolean): Promise<Spool> {
    await this.write();
    return { path: this.#spooling.path, rows: this.rows, longestLine: this.#longestLine, whole };
  }

  #addLine(line: string): void {
    const bytes = Buffer.byteLength(line) + 1;
    this.#unwritten += `${line}\n`;
    this.#bytes += bytes;
    this.#longestLine = Math.max(this.#longestLine, bytes);
  }
}
