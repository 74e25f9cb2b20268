import type { JSX } from 'preact';
import type { SearchEnvelope } from '../../../tiers/envelope.ts';
import { type CallOptions, callTool } from '../../api/tools.ts';
import { Form, TextField } from '../../components/controls.tsx';
import { Badge, Time } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { formatCount } from '../../format.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { isShortened } from '../datasets/edit/literals.ts';
import { InDomain } from './in-domain.tsx';
import { LongText } from './long-text.tsx';
import { Attributes, isMatch, NothingLoaded, Summary, type TierReply, type ViewProps } from './parts.tsx';
import { useDraft } from './use-draft.ts';

/** How many records are shown at first, and after each "More records". */
const LENGTHS = [20, 50, 100, 200] as const;
const EXAMPLE = `load_tier domain=sre into=records \\\n  rows='[{"id": "inc-1", "body": "The pool ran out of connections"}]'`;

type Reply = TierReply<
  { id: string; kind: string; title: string; body: string; ts: string; score: number },
  SearchEnvelope
>;

export function Search({ address }: ViewProps): JSX.Element {
  const [query, filter] = [address.query.get('query') ?? '', address.query.get('filter') ?? undefined];
  const k = LENGTHS.find((length) => `${length}` === address.query.get('records')) ?? LENGTHS[0];
  const [words, condition] = [useDraft(query), useDraft(filter)];
  const empty = (lookAgain: () => void): JSX.Element => (
    <NothingLoaded title="No records yet" icon="search" example={EXAMPLE} lookAgain={lookAgain}>
      Agents add incidents, runbooks and other text here. To try it:
    </NothingLoaded>
  );
  return (
    <InDomain address={address} table="warm.records" empty={empty}>
      {(domain, field) => (
        <>
          <Form
            class="toolbar tier-form"
            onSubmit={() => address.show({ domain, query: words.text, filter: condition.text })}
          >
            {field}
            <TextField label="Look for" type="search" placeholder="A few words" {...words.field} />
            <TextField label="Filter" placeholder="kind = 'incident'" {...condition.field} />
            <button type="submit" class="primary">
              Search
            </button>
          </Form>
          {query ? (
            <Results search={{ domain, query, filter, k }} address={address} />
          ) : (
            <Empty title="Has this happened before?">Describe it, and the records most like it come first.</Empty>
          )}
        </>
      )}
    </InDomain>
  );
}

interface ResultsProps extends ViewProps {
  search: { domain: string; query: string; filter?: string; k: number };
}

function Results({ search, address }: ResultsProps): JSX.Element {
  const found = useLoad((signal) => callTool<Reply>('semantic_search', search, { signal }), [search, address.round]);
  const { k, ...form } = search;
  const longer = LENGTHS.find((length) => length > k);
  return (
    <Loaded load={found}>
      {(reply) => (
        <>
          <Records reply={reply} />
          {reply.more_matches &&
            (longer && reply.rows_preview.length === k ? (
              <div class="heading">
                <p class="soft">More than these {k} match.</p>
                <button type="button" onClick={() => address.show({ ...form, records: `${longer}` })}>
                  More records
                </button>
              </div>
            ) : (
              <p class="soft">The list stops here, and more records match. Add words or a filter to narrow it.</p>
            ))}
        </>
      )}
    </Loaded>
  );
}

async function readBody(domain: string, id: string, options: CallOptions): Promise<string> {
  const [record] = (await callTool<TierReply<{ body: string }>>('get_record', { domain, id }, options)).rows_preview;
  if (!record) throw new Error('This record has been forgotten since the search.');
  return record.body;
}

function Records({ reply }: { reply: Reply }): JSX.Element {
  const records = reply.rows_preview.filter(isMatch);
  if (records.length === 0) return <Empty title="No records match">{reply.insights.join(' ')}</Empty>;
  return (
    <>
      <Summary reply={reply} shown={`${formatCount(records.length, 'record')}, best first`} />
      <ol class="card entries" aria-label="Records">
        {records.map(({ id, kind, title, body, ts, score, ...attributes }) => (
          <li key={id}>
            <div class="entry">
              <div class="row">
                <h3>{title || id}</h3>
                {kind && <Badge>{kind}</Badge>}
                <small class="soft">
                  {title && `${id} · `}
                  <Time value={ts} /> · score {score.toPrecision(3)}
                </small>
              </div>
              <LongText
                text={body}
                readAll={isShortened(body) ? (options) => readBody(reply.domain, id, options) : undefined}
              />
              <Attributes values={attributes} />
            </div>
          </li>
        ))}
      </ol>
    </>
  );
}
