import { inject } from 'vitest';

/** The parts that the contract suite runs on. Each Vitest project provides one. */
export interface Backend {
  name: string;
  dialect: 'duckdb' | 'trino';
  /** Settings beside the data folder. Servers on a shared registry see each other's tenants. */
  env: Record<string, string>;
}

declare module 'vitest' {
  interface ProvidedContext {
    backend?: Backend;
  }
}

export const backend = inject('backend') ?? { name: 'embedded', dialect: 'duckdb', env: {} };

/** Picks what to send, or to expect, where the engines' SQL differs. */
export function inDialect(choices) {
  return choices[backend.dialect];
}
