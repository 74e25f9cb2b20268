import type { Tenant } from '../common/call.ts';
import type { QuerySettings } from './driver.ts';

/** Bound parameters are no alternative: the embedded engine runs such queries one at a time. */
export function literal(text: string): string {
  return `'${escaped(text)}'`;
}

export function identifier(name: string): string {
  return `\`${escaped(name)}\``;
}

/** Sixty random bits of the tenant's id. It is an integer because Trino pushes down no predicate on text. */
export function tenantKey({ id }: Pick<Tenant, 'id'>): string {
  // The operator's id is no number, and no row is the operator's.
  return /^[\da-f]{15}/.test(id) ? String(BigInt(`0x${id.slice(0, 15)}`)) : '-1';
}

export function settingsSql(settings: QuerySettings): string {
  return Object.entries(settings)
    .map(([name, value]) => `${name} = ${typeof value === 'number' ? value : literal(value)}`)
    .join(', ');
}

/** As hex, so that nothing between here and the parser can take a character for syntax. */
function escaped(text: string): string {
  return text.replace(/['`\\;]|[^ -\u{10FFFF}]/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
}
