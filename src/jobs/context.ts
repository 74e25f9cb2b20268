import type { Erasures } from '../datasets/erasure/erasures.ts';
import type { Registry } from '../registry/registry.ts';
import type { Settings } from '../settings/settings.ts';

export interface JobsContext {
  settings: Settings;
  registry: Registry;
  erasures: Erasures;
}
