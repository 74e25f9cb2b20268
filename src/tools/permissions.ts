import { TIER_VIEWS } from '../catalog/tier-tables.ts';
import { checkAllowed, checkScope } from '../common/access.ts';
import type { Caller, Scope } from '../common/call.ts';
import type { Tool } from './tool.ts';

type Arguments = Record<string, unknown>;

const ALL_TIERS = Object.keys(TIER_VIEWS);

/** The tables behind each tool that takes no table's name. A caller who is narrowed to some datasets needs them all. */
const TABLES: Record<string, (args: Arguments) => string[]> = {
  load_tier: ({ into }) => ALL_TIERS.filter((name) => name.endsWith(`.${into}`)),
  search_events: () => ['hot.events'],
  create_case: () => ['hot.events', 'hot.cases'],
  semantic_search: () => ['warm.records'],
  get_record: ({ kind }) => [kind === 'case' ? 'hot.cases' : 'warm.records'],
  find_related_entities: () => ['graph.entities', 'graph.edges'],
  add_messages: () => ['hot.messages', 'warm.records'],
  list_session_messages: () => ['hot.messages', 'warm.records'],
  add_memory: () => ['warm.records'],
  get_conversation_history: () => ['warm.records'],
  // These two name datasets of any name, which only the pattern `*` allows.
  forget_memory: () => ['*'],
  read_audit: () => ['*'],
};

/** `args` may not have been checked yet. */
export function scopeFor({ name, effect }: Tool, args: unknown): Scope {
  if (name === 'read_audit' || (args as Arguments | null | undefined)?.purge === true) return 'admin';
  return effect === 'reads' ? 'read' : 'write';
}

export function tablesOf({ name }: Tool, args: Arguments): string[] {
  return TABLES[name]?.(args) ?? [];
}

export function checkPermitted(caller: Caller, tool: Tool, args: Arguments): void {
  checkScope(caller, scopeFor(tool, args));
  for (const table of tablesOf(tool, args)) {
    checkAllowed(caller, table, table === '*' ? `What ${tool.name} reaches` : undefined);
  }
}
