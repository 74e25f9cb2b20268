import { seededRandom } from '../random.ts';

export type DemoRow = Record<string, string | number>;

/** A made-up world, and the questions to ask of it. Only its data says which entity is at fault. */
export interface Scenario {
  domain: string;
  alert: string;
  events(): DemoRow[];
  /** Picks the events that are worth a look. */
  filter: string;
  /** The attribute that names an event's entity. */
  subject: string;
  /** Past cases. Each has a `remedy`. */
  records: DemoRow[];
  edges: [src: string, relation: string, dst: string][];
  graph: { question: string; direction: 'in' | 'out'; finding: string };
  /** A dataset with a row for each entity, keyed by `subject`. `owner` is the column that says whom to call. */
  dataset: { name: string; owner: string; records: DemoRow[] };
}

const EVENT_COUNT = 3000;
const SPAN_MINUTES = 50;

/** Events of the last minutes, evenly spread, oldest first. */
export function recentEvents(make: (below: (bound: number) => number, minutesAgo: number) => DemoRow): DemoRow[] {
  const [below, now] = [seededRandom(7), Date.now()];
  return Array.from({ length: EVENT_COUNT }, (_, index) => {
    const minutesAgo = SPAN_MINUTES * (1 - index / EVENT_COUNT);
    return { ts: new Date(now - minutesAgo * 60_000).toISOString(), ...make(below, minutesAgo) };
  });
}

export function pastCases(prefix: string, cases: [title: string, body: string, remedy: string][]): DemoRow[] {
  return cases.map(([title, body, remedy], index) => ({ id: `${prefix}-${101 + index}`, title, body, remedy }));
}
