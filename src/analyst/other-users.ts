import { matchesName } from '../common/access.ts';
import { canonicalName } from '../common/dataset-name.ts';
import { CisternError } from '../common/errors.ts';
import { scanSql } from '../guard/tokens.ts';
import { allowList, type Question } from './question.ts';

const OF_ALL_USERS = ['warm.records', 'hot.messages'];

/** An answer for one user must not rest on another's memories, unless the question opens their tables by name. */
export function checkKeepsToUser(question: Question, args: Record<string, unknown>): void {
  if (question.user_id === undefined) return;
  const opened = allowList(question)?.filter((pattern) => pattern !== '*') ?? [];
  const read = [...(args.domain === 'conversation' ? ['warm.records'] : []), ...tablesIn(args)];
  const closed = OF_ALL_USERS.find(
    (table) => read.includes(table) && !opened.some((pattern) => matchesName(pattern, table)),
  );
  if (!closed) return;
  const hint = "get_conversation_history recalls this user's, and semantic_search finds the records of other domains.";
  throw new CisternError('forbidden', `"${closed}" holds the memories of other users.`, hint);
}

/** Every `a.b` that is written, whether or not it turns out to be a table. */
function tablesIn({ sql, delete_where, name }: Record<string, unknown>): string[] {
  return [sql, delete_where, name].flatMap((text) => {
    const words = typeof text === 'string' ? scanSql(text).tokens.map(({ value }) => canonicalName(value)) : [];
    return words.map((word, at) => (word === '.' ? `${words[at - 1]}.${words[at + 1]}` : word));
  });
}
