import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';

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

  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ name, help, registers: [this.#registry], collect: () => gauge.set(read()) });
  }

  async render(): Promise<{ type: string; text: string }> {
    // These keep timers running, which a server that nobody scrapes can do without.
    if (!this.#scraped) collectDefaultMetrics({ register: this.#registry });
    this.#scraped = true;
    return { type: this.#registry.contentType, text: await this.#registry.metrics() };
  }
}
