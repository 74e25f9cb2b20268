import { LRUCache } from 'lru-cache';
import type { Answer } from './answer.ts';
import type { ToolReading, Workbench } from './workbench.ts';

const MOST_CHARACTERS = 16_000_000;

/**
 * An answer stands while every call behind it gives the same reply. Repeating the calls sees a change in any table,
 * tiers too, and shows that this caller may read all that the answer rests on.
 */
export class AnswerCache {
  readonly #entries = new LRUCache<string, string>({
    maxSize: MOST_CHARACTERS,
    sizeCalculation: ({ length }) => length,
  });

  async find(key: string, workbench: Workbench): Promise<Answer | undefined> {
    const entry = this.#entries.get(key);
    if (entry === undefined) return undefined;
    const { answer, readings }: { answer: Answer; readings: ToolReading[] } = JSON.parse(entry);
    for (const reading of readings) if (!(await workbench.stillReads(reading))) return undefined;
    return { ...answer, cached: true, usage: { input_tokens: 0, output_tokens: 0, total_tokens: 0, steps: 0 } };
  }

  /** Every key starts with its tenant's name, as JSON. */
  drop(tenant: string): void {
    for (const key of [...this.#entries.keys()]) if (key.startsWith(JSON.stringify(tenant))) this.#entries.delete(key);
  }

  keep(key: string, answer: Answer, { readings }: Workbench): void {
    this.#entries.set(key, JSON.stringify({ answer, readings }));
  }
}
