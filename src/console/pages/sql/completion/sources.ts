import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  type CompletionSource,
  insertCompletionText,
  pickedCompletion,
} from '@codemirror/autocomplete';
import { keywordCompletionSource, StandardSQL } from '@codemirror/lang-sql';
import { Catalog, type Column } from './catalog.ts';
import { doubleQuotes, nameKey, quote, quoteIfNeeded } from './quoting.ts';
import { findRelation, type Origin, type Scope, scopeAtCursor } from './scope.ts';
import { readAround, restOfQuoted, type Typing, WORD_CHARACTER } from './terms.ts';

type Place = Typing & Scope;

interface Offer {
  path: string[];
  detail?: string;
  boost: number;
}

const BOOST = { column: 90, alias: 60, table: 30 };
const BARE_TEXT = new RegExp(`^${WORD_CHARACTER}*$`, 'u');
const QUOTED_TEXT = /^(?:[^"]|"")*$/;
/** A search waits for the typing to pause. */
const PAUSE_MS = 300;

function placeOf({ state, pos, explicit }: CompletionContext): Place | undefined {
  const read = readAround(state.sliceDoc(0, pos), state.sliceDoc(pos));
  if (!read) return undefined;
  const { typing, terms } = read;
  const begun = typing.text !== '' || typing.quoted || typing.qualifier.length > 0;
  return begun || explicit ? { ...typing, ...scopeAtCursor(terms) } : undefined;
}

function completionOf({ path, detail, boost }: Offer, quoted: boolean): Completion {
  const label = path.join('.');
  if (!quoted) return { label, detail, boost, apply: path.map(quoteIfNeeded).join('.') };
  const apply: Completion['apply'] = (view, completion, from, to) => {
    const end = to + restOfQuoted(view.state.sliceDoc(to));
    const change = insertCompletionText(view.state, path.map(quote).join('.'), from - 1, end);
    view.dispatch({ ...change, annotations: pickedCompletion.of(completion) });
  };
  return { label: doubleQuotes(label), detail, boost, apply };
}

async function columnOffers(catalog: Catalog, origins: Origin[]): Promise<Offer[]> {
  const columns = await Promise.all(
    origins.map(
      async (origin): Promise<Column[]> =>
        'table' in origin ? catalog.columns(origin.table) : [{ name: origin.column }],
    ),
  );
  return columns.flat().map(({ name, type }) => ({ path: [name], detail: type, boost: BOOST.column }));
}

/** Whether the text is still the same after a pause. */
async function pauses(context: CompletionContext): Promise<boolean> {
  context.addEventListener('abort', () => {}, { onDocChange: true });
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  return !context.aborted;
}

/** `partial` says that a longer text may find more. */
async function findOffers(
  catalog: Catalog,
  place: Place,
  context: CompletionContext,
): Promise<{ offers: Offer[]; partial?: boolean }> {
  const { qualifier, text, wantsTable, ctes, sources } = place;
  const qualified = qualifier.length > 0;
  const relation = qualified && !wantsTable ? findRelation([...sources, ...ctes], qualifier) : undefined;
  if (relation) return { offers: await columnOffers(catalog, relation.origins) };

  const prefix = nameKey([...qualifier, ''].join('.'));
  const searches = wantsTable && (await catalog.tables()).partial && (await pauses(context));
  const { tables, partial } = await catalog.tables(searches ? prefix + nameKey(text) : '');
  const offers: Offer[] = tables
    .filter(({ name }) => name.startsWith(prefix))
    .map(({ name }) => ({ path: name.slice(prefix.length).split('.'), detail: 'table', boost: BOOST.table }));
  if (wantsTable) {
    const own = qualified ? [] : ctes.map(({ path }) => ({ path, detail: 'CTE', boost: BOOST.alias }));
    return { offers: [...own, ...offers], partial };
  }
  // The table may be one that the FROM clause does not name yet.
  if (qualified) return { offers: [...(await columnOffers(catalog, [{ table: prefix.slice(0, -1) }])), ...offers] };

  const aliases = sources
    .filter(({ path }) => path.length === 1 && !tables.some(({ name }) => name === nameKey(path.join())))
    .map(({ path }) => ({ path, detail: 'alias', boost: BOOST.alias }));
  const origins = sources.flatMap((source) => source.origins);
  return { offers: [...(await columnOffers(catalog, origins)), ...aliases, ...offers] };
}

/** Names and keywords are apart, so that keywords do not wait for the server. */
export function completionSources(): CompletionSource[] {
  const catalog = new Catalog();
  const standardKeywords = keywordCompletionSource(StandardSQL, true);
  let lastTableAt: number | undefined;

  const names = async (context: CompletionContext): Promise<CompletionResult | null> => {
    const place = placeOf(context);
    if (!place) return null;
    const from = context.pos - place.text.length;
    // Once for each table's name, and not for each of its letters.
    const beginsTable = place.wantsTable && (from !== lastTableAt || place.text.length <= 1);
    if (context.explicit || beginsTable) catalog.refresh();
    lastTableAt = place.wantsTable ? from : undefined;
    const { offers, partial } = await findOffers(catalog, place, context);
    const options = offers.map((offer) => completionOf(offer, place.quoted));
    return { from, options, validFor: partial ? undefined : place.quoted ? QUOTED_TEXT : BARE_TEXT };
  };
  const keywords: CompletionSource = (context) => {
    const place = placeOf(context);
    const wantsName = !place || place.wantsTable || place.quoted || place.qualifier.length > 0;
    // The library's own source takes a word to begin after the last letter beyond ASCII.
    return wantsName || /\W/.test(place.text) ? null : standardKeywords(context);
  };
  return [names, keywords];
}
