/** What a tab keeps for the one who is signed in, and must not show to the next. */
import { newKey } from '../api/write.ts';

const STORAGE_KEY = 'cistern.visit';

interface Visit {
  /** Marks its entries in the tab's history. */
  id: string;
  /** Known once they have signed in. */
  who?: string;
  sql?: string;
}

export function currentVisit(): Visit {
  return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? 'null') ?? store({ id: newKey() });
}

export function keepForVisit(change: Partial<Visit>): void {
  store({ ...currentVisit(), ...change });
}

export function endVisit(): void {
  store({ id: newKey() });
}

function store(visit: Visit): Visit {
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(visit));
  return visit;
}
