import type { JSX } from 'preact';
import { Form, SelectField, TextField } from '../../components/controls.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { navigate } from '../../shell/router.ts';
import type { PageProps } from '../../shell/routes.ts';
import { InDomain } from './in-domain.tsx';
import { NothingLoaded } from './parts.tsx';
import { Related, type Walk } from './related.tsx';
import { useChoices } from './use-choices.ts';
import { useDraft } from './use-draft.ts';

const HOPS = ['1', '2', '3', '4', '5', '6'].map((hops) => [hops, hops] as const);
const DIRECTIONS = [
  ['both', 'Both ways'],
  ['in', 'What points at it'],
  ['out', 'What it points at'],
] as const;
const EXAMPLE = `load_tier domain=sre into=edges \\\n  rows='[{"src": "api", "dst": "db", "relation": "calls"}]'`;

export function Neighbourhood({ route }: PageProps): JSX.Element {
  const empty = (lookAgain: () => void): JSX.Element => (
    <NothingLoaded title="No graph yet" icon="lineage" example={EXAMPLE} lookAgain={lookAgain}>
      Agents add entities and the edges between them with <code>load_tier</code>. To try it:
    </NothingLoaded>
  );
  return (
    <InDomain route={route} view="graph" table="graph.edges" empty={empty}>
      {(domain, field) => <Explorer domain={domain} domainField={field} query={route.query} />}
    </InDomain>
  );
}

function bestConnectedSql(domain: string): string {
  const edges = `FROM graph.edges WHERE domain = '${domain.replaceAll("'", "''")}'`;
  return `SELECT id FROM (SELECT src AS id ${edges} UNION ALL SELECT dst ${edges}) AS ends
    GROUP BY id ORDER BY count(*) DESC, id LIMIT 200`;
}

function Explorer(props: { domain: string; domainField?: JSX.Element; query: URLSearchParams }): JSX.Element {
  const { domain, query } = props;
  const entities = useChoices<[string]>(bestConnectedSql(domain));
  const walk: Walk = {
    domain,
    entity: query.get('entity') ?? entities.value?.[0]?.[0] ?? '',
    hops: query.get('hops') ?? '2',
    direction: query.get('direction') ?? 'both',
  };
  const [draft, setDraft] = useDraft(walk.entity);
  const show = (change: Partial<Walk>): void => navigate('tiers', 'graph', { ...walk, entity: draft, ...change });
  return (
    <>
      <Form class="toolbar tier-form" onSubmit={() => show({})}>
        {props.domainField}
        <TextField label="Entity" type="search" list="entities" required value={draft} onChange={setDraft} />
        <SelectField label="Hops" value={walk.hops} options={HOPS} onChange={(hops) => show({ hops })} />
        <SelectField
          label="Direction"
          value={walk.direction}
          options={DIRECTIONS}
          onChange={(direction) => show({ direction })}
        />
        <button type="submit" class="primary">
          Show
        </button>
        <datalist id="entities">
          {entities.value?.map(([id]) => (
            <option key={id} value={id} />
          ))}
        </datalist>
      </Form>
      {walk.entity ? (
        <Related walk={walk} />
      ) : (
        <Loaded load={entities}>
          {() => (
            <Empty icon="lineage" title="What depends on what?">
              Name an entity of this domain to see its neighbours.
            </Empty>
          )}
        </Loaded>
      )}
    </>
  );
}
