import { CisternError } from '../../common/errors.ts';
import type { SqlFacts } from '../../guard/facts.ts';
import { foldName } from '../../guard/names.ts';
import { requestOf } from '../../guard/policy.ts';
import { writtenName } from '../engine.ts';

/** Each costs a view, and a name of twenty letters has a million. */
const MOST_SPELLINGS = 16;

/** The names of the views that each table needs, by its written name. To DuckDB, `Äpfel` and `äpfel` are two. */
export function spellingsIn({ tables }: SqlFacts): Map<string, Set<string>> {
  const spellings = new Map<string, Set<string>>();
  for (const { parts } of tables) {
    const name = writtenName(requestOf(parts));
    const known = (spellings.get(name) ?? new Set<string>()).add(foldName(parts.at(-1) ?? ''));
    if (known.size > MOST_SPELLINGS) {
      const message = `The SQL spells "${name}" in more than ${MOST_SPELLINGS} ways.`;
      throw new CisternError('limit_exceeded', message, 'Write it the same way each time.');
    }
    spellings.set(name, known);
  }
  return spellings;
}
