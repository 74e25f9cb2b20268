import type { Completion, CompletionSource } from '@codemirror/autocomplete';
import { syntaxTree } from '@codemirror/language';
import type { DiscoverReply } from '../../../datasets/reference/discover.ts';
import { inspectDataset, listManyDatasets } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';

type Columns = { name: string; type: string }[];

/** Each table's way to its columns. */
type Catalog = Map<string, () => Promise<Columns>>;

function once<Value>(load: () => Promise<Value>): () => Promise<Value> {
  let loading: Promise<Value> | undefined;
  return () => {
    loading ??= load().catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
}

async function readCatalog(): Promise<Catalog> {
  const [datasets, { schemas }] = await Promise.all([
    listManyDatasets(),
    callTool<DiscoverReply>('discover_reference_data'),
  ]);
  const catalog: Catalog = new Map();
  for (const { name } of datasets)
    catalog.set(
      name,
      once(async () => (await inspectDataset(name)).schema),
    );
  for (const { schema, tables } of schemas) {
    for (const { name, columns } of tables) catalog.set(`${schema}.${name}`, async () => columns);
  }
  return catalog;
}

/** The words that a column or a table is often named after, and that must be quoted to be taken as a name. */
const RESERVED =
  /^(all|and|as|case|check|column|default|desc|end|from|group|in|is|limit|not|null|offset|on|or|order|select|table|to|union|values|when|where|with)$/i;

function quoted(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !RESERVED.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/** Offers the tables, and the columns of those that the query names. */
export function completeNames(): CompletionSource {
  const catalog = once(readCatalog);
  const optionsFor = async (text: string, qualifier: string | undefined): Promise<Completion[]> => {
    const tables = [...(await catalog())];
    const words = new Set(
      text
        .toLowerCase()
        .normalize('NFC')
        .replaceAll('"', '')
        .match(/[\p{L}\p{M}\p{Nd}_.]+/gu),
    );
    const columns = await Promise.all(tables.filter(([name]) => words.has(name)).map(([, load]) => load()));
    const prefix = qualifier ? `${qualifier.toLowerCase()}.` : '';
    return [
      ...columns.flat().map(({ name, type }) => ({ label: name, apply: quoted(name), detail: type, boost: 2 })),
      ...tables
        .filter(([name]) => name.startsWith(prefix))
        .map(([name]) => name.slice(prefix.length))
        .map((label) => ({ label, apply: label.replace(/[^.]+/g, quoted), detail: 'table', boost: 1 })),
    ];
  };
  return async (context) => {
    const word = context.matchBefore(/[\p{L}\p{M}\p{Nd}_]*/u);
    const qualifier = context.matchBefore(/[\p{L}\p{M}\p{Nd}_]+\.[\p{L}\p{M}\p{Nd}_]*/u)?.text.split('.')[0];
    if (!word || (!word.text && !qualifier && !context.explicit)) return null;
    if (/String|Comment|Number|Quoted/.test(syntaxTree(context.state).resolveInner(context.pos, -1).name)) return null;
    // Running the query will say what is wrong. Typing it should go on undisturbed.
    const options = await optionsFor(context.state.doc.toString(), qualifier).catch(() => []);
    return { from: word.from, options, validFor: /^[\p{L}\p{M}\p{Nd}_]*$/u };
  };
}
