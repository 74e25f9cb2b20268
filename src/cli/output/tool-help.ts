import { isObject } from '../../common/is-object.ts';
import type { ListedTool } from '../../tools/gateway.ts';
import { formatTable } from './table.ts';

/** The part of JSON Schema that help and argument parsing read. */
export interface ArgumentSchema {
  type?: string | string[];
  enum?: unknown[];
  anyOf?: ArgumentSchema[];
  items?: ArgumentSchema;
  description?: string;
}

export function argumentsOf(tool: ListedTool): Map<string, ArgumentSchema> {
  const properties = Object.entries(tool.inputSchema.properties ?? {});
  return new Map(properties.map(([name, schema]) => [name, isObject(schema) ? schema : {}]));
}

export function typesOf(schema: ArgumentSchema): string[] {
  return (schema.anyOf?.flatMap(typesOf) ?? [schema.type ?? []].flat()).filter((type) => type !== 'null');
}

export function formatToolList(tools: readonly ListedTool[]): string {
  const rows = tools.map(({ name, description = '' }) => [name, description.split(/(?<=\.)\s/)[0]]);
  const table = formatTable([{ title: 'tool' }, { title: 'what it does' }], rows);
  return `${table}\n\nRun \`cistern call <tool> --help\` for a tool's arguments.`;
}

export function formatToolHelp(tool: ListedTool): string {
  const entries = [...argumentsOf(tool)].map(([name, schema]) => {
    const type = schema.enum?.join(' | ') ?? (typesOf(schema).join(' or ') || 'JSON');
    const required = tool.inputSchema.required?.includes(name) ? ', required' : '';
    return `  ${name} (${type}${required})${schema.description ? `\n      ${schema.description}` : ''}`;
  });
  return [
    `Usage: cistern call ${tool.name} [JSON | @file | -] [key=value...]`,
    tool.description,
    `Arguments:\n${entries.join('\n') || '  none'}`,
  ].join('\n\n');
}
