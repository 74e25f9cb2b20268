import type { JSX } from 'preact';
import { callTool } from '../../api/tools.ts';
import { Form, TextField } from '../../components/controls.tsx';
import { Badge, Time } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { formatCount } from '../../format.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { navigate } from '../../shell/router.ts';
import type { PageProps } from '../../shell/routes.ts';
import { InDomain } from './in-domain.tsx';
import { Attributes, isMatch, NothingLoaded, Summary, type TierReply } from './parts.tsx';
import { useDraft } from './use-draft.ts';

const MOST_RECORDS = 20;
const EXAMPLE = `load_tier domain=sre into=records \\\n  rows='[{"id": "inc-1", "body": "The pool ran out of connections"}]'`;

type Reply = TierReply<{ id: string; kind: string; title: string; body: string; ts: string; score: number }>;

export function Search({ route }: PageProps): JSX.Element {
  const [query, filter] = [route.query.get('query') ?? '', route.query.get('filter') ?? undefined];
  const [words, setWords] = useDraft(query);
  const [condition, setCondition] = useDraft(filter);
  const empty = (lookAgain: () => void): JSX.Element => (
    <NothingLoaded title="No records yet" icon="search" example={EXAMPLE} lookAgain={lookAgain}>
      Agents add incidents, runbooks and other text with <code>load_tier</code>. To try it:
    </NothingLoaded>
  );
  return (
    <InDomain route={route} view="search" table="warm.records" empty={empty}>
      {(domain, field) => (
        <>
          <Form
            class="toolbar tier-form"
            onSubmit={() => navigate('tiers', 'search', { domain, query: words.trim(), filter: condition.trim() })}
          >
            {field}
            <TextField label="Look for" type="search" placeholder="A few words" value={words} onChange={setWords} />
            <TextField label="Filter" placeholder="kind = 'incident'" value={condition} onChange={setCondition} />
            <button type="submit" class="primary">
              Search
            </button>
          </Form>
          {query ? (
            <Results domain={domain} query={query} filter={filter} />
          ) : (
            <Empty title="Has this happened before?">Describe it, and the records most like it come first.</Empty>
          )}
        </>
      )}
    </InDomain>
  );
}

function Results(args: { domain: string; query: string; filter?: string }): JSX.Element {
  const found = useLoad(
    (signal) => callTool<Reply>('semantic_search', { ...args, k: MOST_RECORDS }, { signal }),
    [args],
  );
  return <Loaded load={found}>{(reply) => <Records reply={reply} />}</Loaded>;
}

function Records({ reply }: { reply: Reply }): JSX.Element {
  const records = reply.rows_preview.filter(isMatch);
  if (records.length === 0) return <Empty title="No records match">{reply.insights.slice(0, 2).join(' ')}</Empty>;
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
              <p>{body}</p>
              <Attributes values={attributes} />
            </div>
          </li>
        ))}
      </ol>
    </>
  );
}
