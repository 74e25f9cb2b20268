/** Where everything lies in the store. These keys are part of the storage format. */
export const KEYS = {
  /** Holds the id of the registry that owns the store. */
  marker: 'cistern.json',
  /** Tables that every tenant may read. Other engines write here too, so nothing below it is swept. */
  reference: 'reference/',
  tenant: (tenantId: string): string => `tenants/${tenantId}/`,
  table: (tenantId: string, datasetId: string): string => `tenants/${tenantId}/tables/${datasetId}/`,
  upload: (tenantId: string, handle: string): string => `tenants/${tenantId}/uploads/${handle}`,
  export: (tenantId: string, exportId: string, fileName: string): string =>
    `tenants/${tenantId}/exports/${exportId}/${fileName}`,
};
