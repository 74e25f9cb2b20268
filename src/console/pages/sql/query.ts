import type { Preview } from '../../api/datasets.ts';
import type { JobSummary } from '../../api/jobs.ts';
import type { Watching } from '../../api/retry.ts';
import { callTool } from '../../api/tools.ts';
import type { Paging } from '../../components/pager.tsx';
import { Task } from '../../task.ts';

const PAGE_ROWS = 500;

type Page = Preview & { cached?: boolean };

export type Answer = Page & { milliseconds?: number };

/** One run of a query, and the pages of its one result. It outlasts the page that shows it. */
export class Query extends Task<Answer> {
  /** Missing for a job whose SQL is not known. */
  readonly sql: string | undefined;
  readonly explain: boolean;
  /** The last page that came. It stays in view while the next is read. */
  shown?: Answer;
  #offsets: number[] = [];
  #resultId?: string;

  private constructor(sql: string | undefined, explain: boolean) {
    super();
    this.sql = sql;
    this.explain = explain;
  }

  static start(sql: string, explain: boolean): Query {
    const query = new Query(sql, explain);
    query.restart();
    return query;
  }

  /** Goes on from the page that a job came to. */
  static ofJob({ sql, sql_shortened, explain, offset = 0 }: JobSummary, page: Page): Query {
    const query = new Query(sql_shortened ? undefined : sql, explain === true);
    query.#show([offset], async () => page);
    return query;
  }

  get paging(): Paging<number> {
    const offsets = this.#offsets;
    return {
      position: offsets.at(-1) ?? 0,
      back: offsets.length > 1 ? () => this.#read(offsets.slice(0, -1)) : undefined,
      forward: (next) => this.#read([...offsets, next]),
    };
  }

  /** Runs it anew, on the data as it is now. */
  restart(): void {
    this.#resultId = undefined;
    this.shown = undefined;
    this.#read([0]);
  }

  #read(offsets: number[]): void {
    const { sql, explain } = this;
    const args = { sql, explain, limit: PAGE_ROWS, offset: offsets.at(-1), result_id: this.#resultId };
    this.#show(offsets, async (watching) => {
      const started = performance.now();
      return { ...(await callTool<Page>('query_memory', args, watching)), milliseconds: performance.now() - started };
    });
  }

  #show(offsets: number[], read: (watching: Watching) => Promise<Answer>): void {
    void this.run(async (watching) => {
      const answer = await read(watching);
      watching.signal.throwIfAborted();
      this.#resultId ??= answer.result_id;
      this.#offsets = offsets;
      this.shown = this.sql === undefined ? { ...answer, next_offset: undefined } : answer;
      return answer;
    });
  }
}
