import { z } from 'zod';
import type { Call } from '../common/call.ts';
import type { Services } from '../services.ts';
import type { TOOLSETS } from '../settings/definitions.ts';

export type Toolset = (typeof TOOLSETS)[number];

export type Reply = Record<string, unknown>;

/** `destroys` is a write that can replace or remove what is there. */
export type Effect = 'reads' | 'adds' | 'destroys';

/** One tool. MCP, REST, the command line and the reference are all made from these. */
export interface Tool {
  name: string;
  /** `{dialect}` stands for the engine's SQL dialect. */
  description: string;
  effect: Effect;
  input: z.ZodObject;
  run(services: Services, args: unknown, call: Call): Promise<Reply>;
}

interface Definition<Shape extends z.ZodRawShape> extends Pick<Tool, 'name' | 'description' | 'effect'> {
  input: Shape;
  run(services: Services, args: z.output<z.ZodObject<Shape>>, call: Call): Promise<Reply>;
}

const IDEMPOTENT = { idempotency_key: z.string().min(1).max(255).optional() };

export function defineTool<Shape extends z.ZodRawShape>(definition: Definition<Shape>): Tool {
  const { input, effect } = definition;
  return { ...definition, input: z.strictObject(effect === 'reads' ? input : { ...input, ...IDEMPOTENT }) };
}
