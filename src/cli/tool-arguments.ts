import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { CisternError, messageOf } from '../common/errors.ts';
import { isObject } from '../common/is-object.ts';
import { isExactNumber, parseExactJson } from '../common/json.ts';
import { shorten } from '../common/text.ts';
import { type ArgumentSchema, typesOf } from './output/tool-help.ts';

type Arguments = Record<string, unknown>;

/** A whole JSON object, or one `key=value` whose type only the tool's schema can tell. */
export type ArgumentWord = { object: Arguments } | { key: string; text: string };

const FORMS = `Give a JSON object such as '{"name": "orders"}', @file, - for stdin, or key=value pairs.`;

/** Reads `-` as stdin and `@path` as a file. Any other word is its own text. */
export async function readText(word: string): Promise<string> {
  if (word !== '-' && !word.startsWith('@')) return word;
  try {
    const bytes = await (word === '-' ? buffer(process.stdin) : readFile(word.slice(1)));
    // Drops a byte order mark, and refuses another encoding where the default would garble it.
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    const source = word === '-' ? 'stdin' : word.slice(1);
    throw new CisternError('invalid_argument', `Cannot read ${source}: ${messageOf(error)}`, 'Give UTF-8 text.');
  }
}

export async function readArgumentWord(word: string): Promise<ArgumentWord> {
  const [, key, text] = /^(\w+)=(.*)$/s.exec(word) ?? [];
  if (key !== undefined && text !== undefined) return { key, text };
  const shown = word === '-' ? 'stdin' : `"${shorten(word, 60)}"`;
  const object = parseJson(await readText(word), shown);
  if (isObject(object) && !isExactNumber(object)) return { object };
  throw new CisternError('invalid_argument', `${shown} is not a JSON object.`, FORMS);
}

/** Later words override earlier ones. */
export function mergeArguments(words: readonly ArgumentWord[], schemas: Map<string, ArgumentSchema>): Arguments {
  return Object.fromEntries(
    words.flatMap((word) =>
      'object' in word
        ? Object.entries(word.object)
        : [[word.key, typedValue(word.key, word.text, schemas.get(word.key))]],
    ),
  );
}

/** Goes by the schema, so that `description=2024` stays text while `limit=5` becomes a number. */
function typedValue(key: string, text: string, schema: ArgumentSchema = {}): unknown {
  const types = typesOf(schema);
  if (types.includes('string')) return text;
  if (/^\s*[[{]/.test(text)) return parseJson(text, `The value of ${key}`);
  if (types.includes('array')) return text === '' ? [] : text.split(',').map((item) => item.trim());
  try {
    return parseExactJson(text);
  } catch {
    // The server knows best what is wrong with it.
    return text;
  }
}

function parseJson(text: string, shown: string): unknown {
  try {
    return parseExactJson(text);
  } catch (error) {
    if (error instanceof CisternError) throw error;
    throw new CisternError('invalid_argument', `${shown} is not valid JSON: ${messageOf(error)}`, FORMS);
  }
}
