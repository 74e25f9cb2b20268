// How Cistern reaches a stack. The credentials guard nothing: every service listens on loopback only.

export const LOGIN = { user: 'cistern', password: 'cistern-test-secret' };
/** Signs the tokens that Trino takes. */
export const TOKEN_KEY = 'cistern-test-token-key-of-32-bytes';
export const BUCKET = 'cistern';
/** The database and the key prefix that Trino's catalog uses. */
export const LAKE = 'lake';

export const AWS_ENV = {
  AWS_ACCESS_KEY_ID: LOGIN.user,
  AWS_SECRET_ACCESS_KEY: LOGIN.password,
  AWS_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
};

export function storeSettings(ports, prefix, server = 'minio') {
  return {
    ...AWS_ENV,
    CISTERN_STORE_URL: `s3://${BUCKET}/${prefix}`,
    CISTERN_S3_ENDPOINT: `http://127.0.0.1:${ports[server]}`,
  };
}

export function registryUrl(ports, server, database) {
  const options = server === 'mysql' ? '?allowPublicKeyRetrieval=true' : '';
  return `${server}://${LOGIN.user}:${LOGIN.password}@127.0.0.1:${ports[server]}/${database}${options}`;
}

/** Cistern creates the database. */
export function clickhouseUrl(ports, database = 'cistern') {
  return `http://${LOGIN.user}:${LOGIN.password}@127.0.0.1:${ports.clickhouse}/${database}`;
}

export function trinoSettings(ports) {
  return {
    ...storeSettings(ports, LAKE),
    CISTERN_REGISTRY_URL: registryUrl(ports, 'postgres', LAKE),
    CISTERN_CLICKHOUSE_URL: clickhouseUrl(ports),
    CISTERN_ENGINE: 'trino',
    CISTERN_TRINO_URL: `http://127.0.0.1:${ports.trino}`,
  };
}
