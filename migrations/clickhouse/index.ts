import { CREATE_TIERS } from './0001-tiers.ts';

/** The schema's version is the number of migrations. Each statement can be repeated, and a released one never changes. */
export const TIER_MIGRATIONS: string[][] = [CREATE_TIERS];
