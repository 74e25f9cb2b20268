import { checkAllowed, checkScope } from '../common/access.ts';
import type { Caller, Scope } from '../common/call.ts';
import type { Erased } from '../oversight/audit-erase.ts';
import type { AuditPolicy, AuditPolicyOf } from '../oversight/audit-policy.ts';
import type { Arguments, Reply, Tool } from './tool.ts';

/** As callers' SQL names them. */
export const TIER_TABLE_NAMES = [
  'hot.events',
  'hot.cases',
  'hot.messages',
  'warm.records',
  'graph.entities',
  'graph.edges',
] as const;

/** All that the code around a tool needs to know of it. No field has a default, so none can be forgotten. */
export interface Policy<Args> {
  /** It is asked before the arguments are checked, and again afterwards. */
  scope(given: { [Key in keyof Args]?: unknown }): Exclude<Scope, 'none'>;
  /**
   * For a caller who is narrowed to some datasets. `allowed` needs the caller to have all of `tiers`, and the tool
   * itself to check each name that it looks up. `refused` is for a reply that may name any dataset.
   */
  narrowed: 'allowed' | 'refused';
  /** The tier tables that it reads or writes, apart from those that its arguments name as SQL does. */
  tiers(args: Args): readonly (typeof TIER_TABLE_NAMES)[number][];
  /** Whether it waits for one of its tenant's turns. One that asks no engine must answer while all are taken. */
  queues: boolean;
  /** Whether it fails at once on a full disk. Reads, and what frees room, must go on. */
  needsRoom: boolean;
  audit: string extends keyof Args ? AuditPolicy : AuditPolicyOf<Args>;
  /**
   * `offered` is to every question for a tool that reads, and to those with `write` for any other. `without` is the
   * same, less some arguments. `personal` is to a question that has a user, and only ever about that user.
   */
  analyst: 'never' | 'offered' | 'personal' | { without: readonly (keyof Args)[] };
  erases: false | Erasing<Args>;
}

/** A call that erases must not leave the erased name behind in its own records. */
interface Erasing<Args> {
  /** What its audit record must not name, if it succeeds. */
  what(args: Args): Erased | undefined;
  /** The reply that is kept for a retry lacks the name. This puts it back, from the retry's arguments. */
  replay(kept: Reply, args: Args): Reply;
}

export function checkPermitted(caller: Caller, { name, policy }: Tool, args: Arguments): void {
  checkScope(caller, policy.scope(args));
  if (policy.narrowed === 'refused') checkAllowed(caller, '*', `What ${name} reaches`);
  for (const table of policy.tiers(args)) checkAllowed(caller, table);
}
