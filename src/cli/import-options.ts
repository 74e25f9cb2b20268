import type { Command } from 'commander';
import { z } from 'zod';
import { CisternError } from '../common/errors.ts';
import { type ImportOptions, importOptions } from '../formats/options.ts';
import type { ReadHints } from '../formats/read.ts';
import { parseType } from '../schema/parse-type.ts';
import type { ArgumentSchema } from './output/tool-help.ts';
import { mergeArguments, readArgumentWord } from './tool-arguments.ts';

export interface ImportFlags {
  type?: string[];
  option?: string[];
}

/** The flags that settle how a file is read, as `types` and `options` do for remember_dataset. */
export function addImportOptions(command: Command): void {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  command
    .option('--type <column=type>', "A column's SQL type, such as zip=varchar. Repeat it for more", collect)
    .option('--option <name=value>', 'How to read the file, such as date_order=dmy. Repeat it for more', collect);
}

export function typesOfFlags({ type = [] }: ImportFlags): Record<string, string> | undefined {
  const pairs = type.map((pair) => {
    const [, column, spelled] = /^(.+)=([^=]+)$/s.exec(pair) ?? [];
    if (spelled) return [column, spelled];
    throw new CisternError('invalid_argument', `--type "${pair}" names no type.`, 'Write column=type.');
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

export async function optionsOfFlags({ option = [] }: ImportFlags): Promise<ImportOptions> {
  const schemas = (z.toJSONSchema(importOptions, { io: 'input' }).properties ?? {}) as Record<string, ArgumentSchema>;
  const words = await Promise.all(option.map(readArgumentWord));
  const parsed = importOptions.safeParse(mergeArguments(words, new Map(Object.entries(schemas))));
  if (parsed.success) return parsed.data;
  const hint = `The options are ${Object.keys(schemas).join(', ')}.`;
  throw new CisternError('invalid_argument', `--option is not valid: ${z.prettifyError(parsed.error)}`, hint);
}

export async function readHintsOf(flags: ImportFlags): Promise<ReadHints> {
  const spelled = typesOfFlags(flags);
  const types = spelled && Object.fromEntries(Object.entries(spelled).map(([name, type]) => [name, parseType(type)]));
  return { types, options: await optionsOfFlags(flags) };
}
