import { checkAllowed, mayUse } from '../common/access.ts';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { didYouMean } from '../common/text.ts';
import type { TableState } from '../engines/engine.ts';
import { type Dataset, findDataset, findForgotten, liveNames } from '../registry/datasets.ts';
import { readFileKeys } from '../registry/files.ts';
import { findVersion, type Version } from '../registry/versions.ts';
import { restorableUntil, retentionCutoff } from './history/retention.ts';
import type { Services } from './services.ts';

const MOST_NAMES_TO_SUGGEST_FROM = 20_000;

export async function getDataset(services: Services, name: string, call: Call): Promise<Dataset> {
  checkAllowed(call.caller, name);
  const dataset = await findDataset(services.registry.db, call.tenant.id, name);
  if (!dataset) throw await noSuchDataset(services, name, call);
  return dataset;
}

export async function noSuchDataset({ settings, registry }: Services, name: string, call: Call): Promise<CisternError> {
  const [forgotten] = await findForgotten(registry.db, call.tenant.id, name);
  const restorable =
    forgotten && restorableUntil(settings, forgotten) ? 'It was forgotten: restore_dataset brings it back. ' : '';
  const names = await liveNames(registry.db, call.tenant.id, MOST_NAMES_TO_SUGGEST_FROM);
  const hint = `${
    restorable ||
    didYouMean(
      name,
      names.filter((known) => mayUse(call.caller, known)),
    )
  }list_memory lists your datasets.`;
  return new CisternError('not_found', `There is no dataset "${name}".`, hint);
}

/** Without `number`, the latest. */
export async function getVersion(
  { settings, registry }: Services,
  { id, name, head }: Dataset,
  number?: number,
): Promise<Version> {
  if (number === undefined || number === head.version) return head;
  const version = await findVersion(registry.db, id, number);
  if (version && (version.supersededAt ?? Number.POSITIVE_INFINITY) > retentionCutoff(settings)) return version;
  throw new CisternError(
    'not_found',
    number > head.version
      ? `"${name}" has no version ${number}: its latest is ${head.version}.`
      : `Version ${number} of "${name}" has passed the retention period.`,
    'inspect_dataset lists the versions that are kept.',
  );
}

export async function stateOf({ registry, store, caches }: Services, version: Version): Promise<TableState> {
  const { columns, metadataKey, fileCount } = version;
  const fileKeys = caches.fileKeys.get(metadataKey) ?? (await readFileKeys(registry.db, version));
  if (fileKeys.length === 0 && fileCount > 0) {
    throw new CisternError('conflict', 'A dataset was removed while this call was reading it.', 'Call again.');
  }
  caches.fileKeys.set(metadataKey, fileKeys);
  return { columns, fileKeys, metadataUri: store.uri(metadataKey) };
}
