import { setTimeout as sleep } from 'node:timers/promises';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';

const PATIENCE_MS = 4000;

/** No label names a tenant: there can be any number of them, and their names are private. */
export class Metrics {
  readonly #registry = new Registry();
  readonly calls = new Counter({
    name: 'cistern_calls_total',
    help: 'Tool calls and streams that have ended.',
    labelNames: ['tool', 'outcome'],
    registers: [this.#registry],
  });
  readonly seconds = new Histogram({
    name: 'cistern_call_seconds',
    help: 'How long they took.',
    labelNames: ['tool'],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600],
    registers: [this.#registry],
  });
  readonly unidentified = new Counter({
    name: 'cistern_unidentified_requests_total',
    help: 'Requests that were refused before they had a tenant.',
    registers: [this.#registry],
  });
  #scraped = false;

  /** A figure that there is none of, or that cannot be read in time, is left out: a scrape must work in an outage. */
  gauge(name: string, help: string, read: () => number | Promise<number | undefined>): void {
    const collect = async (): Promise<void> => {
      const late = sleep(PATIENCE_MS, undefined, { ref: false });
      const value = await Promise.race([(async () => read())(), late]).catch(() => undefined);
      if (value === undefined) gauge.remove();
      else gauge.set(value);
    };
    const gauge: Gauge = new Gauge({ name, help, registers: [this.#registry], collect });
  }

  gaugeBy(name: string, help: string, label: string, read: () => Promise<[labelled: string, value: number][]>): void {
    const collect = async (): Promise<void> => {
      for (const [labelled, value] of await read()) gauge.set({ [label]: labelled }, value);
    };
    const gauge: Gauge = new Gauge({ name, help, labelNames: [label], registers: [this.#registry], collect });
  }

  async render(): Promise<{ type: string; text: string }> {
    // These keep timers running, which a server that nobody scrapes can do without.
    if (!this.#scraped) collectDefaultMetrics({ register: this.#registry });
    this.#scraped = true;
    return { type: this.#registry.contentType, text: await this.#registry.metrics() };
  }
}
