/** Storage format 1 left out rows and texts, but stored ids, labels, and the numbers and quoted text of SQL. */
import type { AuditPolicy } from './audit-policy.ts';
import { type RedactedArguments, type Redaction, redact } from './redact.ts';

const OF_EVERY_TOOL: AuditPolicy = {
  ...all('hash', ['user_id', 'session_id', 'key', 'id', 'case_id', 'entity', 'relation']),
  ...all('sql', ['sql', 'delete_where']),
  filter: 'filter',
  source: all('value', ['kind', 'format']),
};

const LABELS = new Map([
  ['start_large_upload', ['name']],
  ['list_memory', ['tags']],
  ['add_memory', ['kind']],
  ['get_record', ['kind']],
  ['semantic_search', ['kind']],
]);

/** The arguments of such a record, as they are kept today. */
export function redactFormat1(tool: string, stored: RedactedArguments, redaction: Redaction): RedactedArguments {
  const policy = { ...all('value', Object.keys(stored)), ...OF_EVERY_TOOL, ...all('hash', LABELS.get(tool) ?? []) };
  return redact(stored, policy, redaction);
}

function all(keeping: 'hash' | 'sql' | 'value', names: string[]): AuditPolicy {
  return Object.fromEntries(names.map((name) => [name, keeping]));
}
