import { foldedKey } from '../../../../migrations/clickhouse/0002-fact-keys.ts';
import { literal } from '../../../clickhouse/sql.ts';
import type { Call } from '../../../common/call.ts';
import { newId } from '../../../common/ids.ts';
import type { TierContext } from '../../context.ts';
import { type Envelope, envelope } from '../../envelope.ts';
import { CONVERSATION } from '../../scope.ts';
import { Slice } from '../slice.ts';
import { embedRecords, type NewRecord, writeRecords } from '../store.ts';
import { dateTags } from '../text/tags.ts';
import { termsOf } from '../text/words.ts';
import { type MemoryMetadata, metadataText } from './metadata.ts';

export interface NewFact {
  user_id: string;
  content: string;
  key?: string;
  kind?: string;
  importance?: number;
  metadata?: MemoryMetadata;
}

type Fact = NewRecord & { fact_key: string };

/** A fact is a record with a user and no session. */
export async function addMemory(context: TierContext, given: NewFact, call: Call): Promise<Envelope> {
  const startedAt = performance.now();
  const { user_id, content, key = '' } = given;
  const slice = new Slice(context, call, CONVERSATION, user_id, ["session_id = ''"]);
  const { records, fact, repeated, outdated } = await context.tierTurns.take(call, ['facts', user_id], async () => {
    const hasKey = `fact_key != '' AND ${foldedKey('fact_key')} = ${foldedKey(literal(key))}`;
    const found = await slice.select<Fact & { has_key: number }>(
      `SELECT id, user_id, kind, title, body, ts, attributes, fact_key, importance, superseded_at, ${hasKey} AS has_key
       ${slice.source} AND (hasAll(terms, [${termsOf(content).slice(0, 32).map(literal).join(', ')}]) OR has_key)
       ORDER BY ts DESC`,
    );
    const related = found.map(({ has_key: _, ...fact }) => fact);
    const underKey = related.filter((_, at) => key !== '' && found[at]?.has_key);
    // "Blue" under two keys is two facts.
    const same = [...underKey, ...related.filter(({ fact_key }) => key === '' || fact_key === '')].find(
      ({ body, superseded_at }) => !superseded_at && gist(body) === gist(content),
    );
    const now = new Date().toISOString();
    const fact: Fact = {
      id: same?.id ?? newId(),
      user_id,
      kind: given.kind ?? same?.kind ?? 'fact',
      title: '',
      body: same?.body ?? content,
      ts: now,
      attributes: given.metadata || !same ? metadataText(given.metadata) : same.attributes,
      fact_key: key || (same?.fact_key ?? ''),
      importance: given.importance ?? same?.importance ?? 0.5,
    };
    const outdated = underKey
      .filter(({ id, superseded_at }) => !superseded_at && id !== fact.id)
      .map((old) => ({ ...old, superseded_at: now }));
    // One insert, so that a key never has two facts or none.
    const rows = [fact, ...outdated].map((row) => ({ ...row, tags: [...termsOf(row.fact_key), ...dateTags(row.ts)] }));
    return { records: await writeRecords(context, CONVERSATION, rows, call), fact, repeated: Boolean(same), outdated };
  });
  if (!repeated) await embedRecords(context, records.slice(0, 1), call);

  const supersedes = outdated.map(({ id }) => id);
  const reply = envelope({
    tier: 'WARM',
    domain: CONVERSATION,
    operation: 'add_memory',
    sql: 'INSERT INTO records FORMAT JSONEachRow',
    startedAt,
    // The reply is kept for retries, out of reach of an erasure, so it holds no text.
    rows: [{ id: fact.id, status: repeated ? 'already_known' : 'stored', supersedes }],
    rowsRead: slice.rowsRead,
    bytesRead: slice.bytesRead,
    indexHint: 'primary key (tenant, domain, user_id)',
    insights: [
      repeated ? 'This fact was already known, and is stored once.' : 'The fact is stored.',
      ...(supersedes.length > 0 ? ['It supersedes the last under its key, which include_superseded still shows.'] : []),
    ],
  });
  return context.registry.commit(call, async () => reply);
}

/** Case, spacing and a final stop make no new fact. Other marks can: "C" and "C++", "5" and "-5". */
function gist(text: string): string {
  return text
    .toWellFormed()
    .normalize('NFC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/ ?[.!。]{1,3}$/, '');
}
