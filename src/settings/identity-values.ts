import { BlockList, isIP } from 'node:net';
import { z } from 'zod';

/** Addresses and CIDR ranges. */
export function toAddressList(items: string[], context: z.RefinementCtx): BlockList {
  const addresses = new BlockList();
  for (const item of items) {
    const [, address = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(item) ?? [];
    const family = isIP(address);
    const width = family === 6 ? 128 : 32;
    const bits = Number(prefix ?? width);
    if (family === 0 || bits > width) context.addIssue(`"${item}" is no IP address or CIDR range`);
    else if (bits === 0) context.addIssue(`"${item}" would make everyone a proxy`);
    else addresses.addSubnet(address, bits, family === 6 ? 'ipv6' : 'ipv4');
  }
  return addresses;
}

/** The last `=` divides an entry, since a subject may hold one. */
export function toTenantMap(entries: string[], context: z.RefinementCtx): ReadonlyMap<string, string> {
  const map = new Map<string, string>();
  for (const entry of entries) {
    const [, member, tenant] = /^((?:subject|group):.+?)\s*=\s*([^=\p{Cc}]{1,255})$/u.exec(entry) ?? [];
    if (!member || !tenant) context.addIssue(`"${entry}" must look like subject:ID=TENANT or group:NAME=TENANT`);
    else if (map.has(member)) context.addIssue(`${member} is listed twice`);
    else map.set(member, tenant);
  }
  return map;
}

/** Kept exactly as written, with any final slash, because a token's `iss` must equal it. */
export const issuerUrl: z.ZodType<string, string> = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
  .regex(/^[^?#@]+$/, 'must have no query, fragment or user');

/** With one final slash. RFC 6749 allows a scope no other characters, and a challenge could not quote them. */
export const scopePrefix: z.ZodType<string, string> = z
  .string()
  .regex(/^[!#-[\]-~]+$/, 'must be ASCII, with no space, double quote or backslash')
  .transform((prefix) => prefix.replace(/\/?$/, '/'));
