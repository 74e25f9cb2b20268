import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { nextWrite } from './writes.mjs';

/** The only writer of one dataset. It therefore knows the two states that a crash may leave. */
export class Writer {
  #name;
  #counts;
  #state = null;
  /** Sent, and never answered. */
  #pending;

  constructor(name, counts) {
    this.#name = name;
    this.#counts = counts;
  }

  /** Writes until `killed()`. An unanswered write is sent again first, with its key, and must not count twice. */
  async write(call, killed) {
    while (!killed()) {
      this.#pending ??= nextWrite(this.#name, this.#state);
      const { tool, args, after } = this.#pending;
      const reply = await call(tool, args).catch((error) => {
        if (error.refusal || !killed()) throw error;
      });
      if (!reply) return;
      assert.deepEqual([reply.version, reply.row_count], [after?.version, after?.rows.length], `${tool}'s reply`);
      this.#state = after;
      this.#pending = undefined;
      this.#counts.acknowledged += 1;
    }
  }

  /** The dataset must be as the last acknowledged write left it, or hold all of the unanswered one. */
  async check(call) {
    const found = await this.#read(call);
    if (this.#pending && isDeepStrictEqual(found, this.#pending.after)) {
      this.#state = found;
      this.#counts.unansweredAndWhole += 1;
      return;
    }
    assert.deepEqual(found, this.#state);
    if (this.#pending) this.#counts.unansweredAndAbsent += 1;
  }

  async forget(call) {
    if (this.#state) await call('forget_dataset', { name: this.#name });
  }

  async #read(call) {
    const dataset = await call('inspect_dataset', { name: this.#name }).catch((error) => {
      if (error.refusal?.code !== 'not_found') throw error;
    });
    if (!dataset) return null;
    const { rows } = await call('query_memory', { sql: `SELECT id, v FROM ${this.#name} ORDER BY id`, limit: 1000 });
    assert.equal(dataset.row_count, rows.length, `The registry and the files disagree on "${this.#name}".`);
    return { version: dataset.version, rows };
  }
}
