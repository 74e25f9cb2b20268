/** A fact's key without its letter case and outer spaces. Going through upper case also joins "ß" with "SS". */
export function foldedKey(sql: string): string {
  return `normalizeUTF8NFC(lowerUTF8(upperUTF8(replaceRegexpAll(${sql}, '^[\\\\s\\\\pZ]+|[\\\\s\\\\pZ]+$', ''))))`;
}

/** Keys once differed by case and spaces. Of the current facts that now share one, each supersedes the one before. */
export const SUPERSEDE_SHARED_KEYS = `INSERT INTO records
  SELECT * EXCEPT next_ts REPLACE (next_ts AS superseded_at, version + 1 AS version) FROM (
    SELECT *, leadInFrame(toNullable(ts)) OVER (
      PARTITION BY tenant, user_id, ${foldedKey('fact_key')} ORDER BY ts, version, id
      ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING
    ) AS next_ts
    FROM records FINAL
    WHERE domain = 'conversation' AND session_id = '' AND superseded_at IS NULL AND ${foldedKey('fact_key')} != ''
  ) WHERE next_ts IS NOT NULL`;
