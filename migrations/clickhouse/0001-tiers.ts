const TIME = "DateTime64(6, 'UTC')";

/** An acknowledged row survives a power cut, and an erased one leaves the disk within seconds. */
const SETTINGS = `SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, old_parts_lifetime = 1,
  cleanup_delay_period = 1, max_cleanup_delay_period = 2, cleanup_delay_period_random_add = 0`;

const EXPIRING = `TTL toDateTime(expires_at) ${SETTINGS}`;
const UNEXPIRED = 'WHERE expires_at > now64(6)';
const micros = (column: string): string => `toUnixTimestamp64Micro(t.${column}) AS ${column}`;

export const CREATE_TIERS: string[] = [
  `CREATE TABLE IF NOT EXISTS events (
     tenant Int64, domain LowCardinality(String), ts ${TIME}, id String, message String, attributes String,
     expires_at ${TIME}, write_key String
   ) ENGINE = MergeTree ORDER BY (tenant, domain, ts) ${EXPIRING}`,

  `CREATE TABLE IF NOT EXISTS cases (
     tenant Int64, domain LowCardinality(String), case_id String, title String, note String, filter String,
     created_at ${TIME}, event_id String, ts ${TIME}, message String, attributes String, expires_at ${TIME},
     write_key String
   ) ENGINE = MergeTree ORDER BY (tenant, domain, case_id, ts) ${EXPIRING}`,

  `CREATE TABLE IF NOT EXISTS messages (
     tenant Int64, user_id String, session_id String, id String, ts ${TIME}, seq Int64, role LowCardinality(String),
     kind LowCardinality(String), content String, metadata String, expires_at ${TIME}
   ) ENGINE = MergeTree ORDER BY (tenant, session_id, seq) ${EXPIRING}`,

  // There is one partition until COLD gives `period` a meaning.
  `CREATE TABLE IF NOT EXISTS records (
     tenant Int64, domain LowCardinality(String), user_id String, id String, kind LowCardinality(String), title String,
     body String, ts ${TIME}, attributes String, session_id String, seq Int64, fact_key String, importance Float64,
     superseded_at Nullable(${TIME}), terms Array(String), role LowCardinality(String),
     digest String, version UInt64, period UInt32 MATERIALIZED 0
   ) ENGINE = ReplacingMergeTree(version) PARTITION BY period
   ORDER BY (tenant, domain, user_id, id, session_id) ${SETTINGS}`,

  `CREATE TABLE IF NOT EXISTS entities (
     tenant Int64, domain LowCardinality(String), id String, kind LowCardinality(String), attributes String,
     version UInt64
   ) ENGINE = ReplacingMergeTree(version) ORDER BY (tenant, domain, id) ${SETTINGS}`,

  `CREATE TABLE IF NOT EXISTS edges (
     tenant Int64, domain LowCardinality(String), src String, dst String, relation LowCardinality(String),
     attributes String, version UInt64,
     PROJECTION by_dst (SELECT tenant, domain, dst, src, relation ORDER BY tenant, domain, dst)
   ) ENGINE = ReplacingMergeTree(version) ORDER BY (tenant, domain, src, dst, relation)
   ${SETTINGS}, deduplicate_merge_projection_mode = 'rebuild'`,

  // What callers' SQL reads. Trino's connector drops columns of richer types, so times are microseconds here.
  `CREATE OR REPLACE VIEW tier_events AS
   SELECT tenant, toString(t.domain) AS domain, ${micros('ts')}, id, message, attributes FROM events AS t ${UNEXPIRED}`,

  `CREATE OR REPLACE VIEW tier_cases AS
   SELECT tenant, toString(t.domain) AS domain, case_id, title, note, ${micros('created_at')}, event_id, ${micros('ts')},
     message, attributes
   FROM cases AS t ${UNEXPIRED}`,

  `CREATE OR REPLACE VIEW tier_messages AS
   SELECT tenant, user_id, session_id, id, ${micros('ts')}, seq, toString(t.role) AS role, toString(t.kind) AS kind,
     content, metadata
   FROM messages AS t ${UNEXPIRED}`,

  `CREATE OR REPLACE VIEW tier_records AS
   SELECT tenant, toString(t.domain) AS domain, id, toString(t.kind) AS kind, title, body, ${micros('ts')}, attributes,
     user_id, session_id, fact_key, importance, ${micros('superseded_at')}
   FROM records AS t FINAL`,

  `CREATE OR REPLACE VIEW tier_entities AS
   SELECT tenant, toString(t.domain) AS domain, id, toString(t.kind) AS kind, attributes FROM entities AS t FINAL`,

  `CREATE OR REPLACE VIEW tier_edges AS
   SELECT tenant, toString(t.domain) AS domain, src, dst, toString(t.relation) AS relation, attributes
   FROM edges AS t FINAL`,
];
