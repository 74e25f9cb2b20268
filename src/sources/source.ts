import type { Change } from '../catalog/change.ts';
import { CisternError } from '../common/errors.ts';
import type { Encoded } from '../formats/read.ts';
import type { Origin } from '../registry/versions.ts';

/** Where a caller's rows come from. Each kind has a folder of its own. Nothing is decoded here: only workers do that. */
export interface Source {
  origin: Origin;
  fileName?: string | undefined;
  /** The names of its files or other parts, in order, and what was passed over. */
  list(): Promise<{ parts: string[]; warnings: string[] }>;
  /** Makes those parts readable by a worker, until the call ends. */
  open(parts: string[]): Promise<Encoded>;
  /** Differs whenever its contents do. Only a source that others can change while it is read has one. */
  fingerprint?(): Promise<string>;
  /** Set for a source that can be stored only once. */
  once?: {
    spends: NonNullable<Change['spends']>;
    /** Rejects when another call has stored it. */
    checkUnspent(): Promise<void>;
    discard(): Promise<void>;
  };
}

export interface SourceContents {
  data: Encoded;
  warnings: string[];
}

/** All of a source, as it was at one time. */
export async function readWhole(source: Source): Promise<SourceContents> {
  const before = await source.fingerprint?.();
  const { parts, warnings } = await source.list();
  const data = await source.open(parts);
  if (before === (await source.fingerprint?.())) return { data, warnings };
  const message = 'The source changed while it was being read, so nothing was stored.';
  throw new CisternError('conflict', message, 'Call again once whatever writes it has finished.');
}
