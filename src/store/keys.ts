import { join } from 'node:path';

/** Where everything lies in the store. These keys are part of the storage format. */
export const KEYS = {
  /** Holds the id of the registry that owns the store. */
  marker: 'cistern.json',
  /** Tables that every tenant may read. Other engines write here too, so nothing below it is swept. */
  reference: 'reference/',
  tenant: (tenantId: string): string => `tenants/${tenantId}/`,
  table: (tenantId: string, datasetId: string): string => `tenants/${tenantId}/tables/${datasetId}/`,
  /** Where an engine writes a result that lasts only for a call. */
  results: (tenantId: string): string => `tenants/${tenantId}/results/`,
  upload: (tenantId: string, handle: string): string => `tenants/${tenantId}/uploads/${handle}`,
  export: (tenantId: string, exportId: string, fileName: string): string =>
    `tenants/${tenantId}/exports/${exportId}/${fileName}`,
};

/** Uploads and exports pass through, and no query reads them. */
export function isTransferKey(key: string): boolean {
  return /^tenants\/[^/]+\/(uploads|exports)\//.test(key);
}

/** What follows `root`, which ends in `/`, in a location that stays below it. */
export function keyBelow(root: string, uri: string): string | undefined {
  const key = uri.slice(root.length);
  return uri.startsWith(root) && !climbs(key) ? key : undefined;
}

export function pathOfKey(root: string, key: string): string {
  if (climbs(key)) throw new Error(`The key "${key}" leaves the store.`);
  return join(root, key);
}

function climbs(key: string): boolean {
  return key.split(/[\\/]/).includes('..');
}
