export const TIER_TABLES = ['events', 'cases', 'messages', 'records', 'entities', 'edges'] as const;

export type TierTable = (typeof TIER_TABLES)[number];
