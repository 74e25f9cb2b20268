import { sha256 } from '../../../common/ids.ts';
import { cut } from '../../../common/text.ts';
import { requestEmbeddings } from '../../../models/embedding.ts';
import type { TierContext } from '../../context.ts';
import { createVectorTable } from './tables.ts';

/** Within the context of the common models. Keyword search still covers the rest of a text. */
const MOST_CHARACTERS = 6000;
const PAUSE_MS = 30_000;

export interface Embedded {
  vectors: number[][];
  /** Holds vectors of this model and length, and no others. */
  table: string;
}

export class Embedder {
  /** Whether some rows may have no vector. */
  behind = true;
  readonly #context: Pick<TierContext, 'settings' | 'log' | 'clickhouse'>;
  #table?: string;
  #pausedUntil = 0;

  constructor(context: Pick<TierContext, 'settings' | 'log' | 'clickhouse'>) {
    this.#context = context;
  }

  /** After a timeout, calls do without the endpoint for a while rather than each wait for it. */
  get paused(): boolean {
    return Date.now() < this.#pausedUntil;
  }

  async embed(texts: string[], signal: AbortSignal): Promise<Embedded> {
    const { settings, clickhouse } = this.#context;
    const input = texts.map((text) => cut(text, MOST_CHARACTERS).toWellFormed().trim() || '-');
    const vectors = await requestEmbeddings(settings, input, signal).catch((error: Error) => {
      if (error.name === 'TimeoutError') this.#pausedUntil = Date.now() + PAUSE_MS;
      throw error;
    });
    this.#pausedUntil = 0;
    const dimensions = vectors[0]?.length ?? 0;
    const table = `vectors_${sha256(settings.embeddingModel ?? '').slice(0, 12)}_${dimensions}`;
    if (table !== this.#table) {
      await createVectorTable(clickhouse, table, dimensions);
      this.#table = table;
      this.behind = true;
    }
    return { vectors, table };
  }

  failed(error: unknown): void {
    this.behind = true;
    // A replica with another model may have dropped it.
    this.#table = undefined;
    this.#context.log.warn({ err: error }, 'Embedding failed. Rows are found by keyword until it works again.');
  }
}
