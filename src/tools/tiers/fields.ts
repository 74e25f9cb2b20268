/** Arguments that several tier tools share. */
import { z } from 'zod';

export const domain = z.string().min(1).max(128);

/** Of a record, an entity, a case, a user or a session. */
export const id = z.string().min(1).max(512);

export const filter = z.string().max(10_000).optional().describe("e.g. service = 'api' AND latency_ms > 500");
