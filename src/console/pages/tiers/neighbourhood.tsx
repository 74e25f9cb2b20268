import type { JSX } from 'preact';
import { Form, SelectField, TextField } from '../../components/controls.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { useLoad } from '../../hooks/use-load.ts';
import { quoteText } from '../datasets/edit/literals.ts';
import { readChoices } from './choices.ts';
import { InDomain } from './in-domain.tsx';
import { NothingLoaded, type ViewProps } from './parts.tsx';
import { MOST_HOPS, Related, type Walk } from './related.tsx';
import { useDraft } from './use-draft.ts';

const MOST_SUGGESTED = 200;
const HOPS = Array.from({ length: MOST_HOPS }, (_, at) => [`${at + 1}`, `${at + 1}`] as const);
const DIRECTIONS = [
  ['both', 'Both ways'],
  ['in', 'What points at it'],
  ['out', 'What it points at'],
] as const;
const EXAMPLE = `load_tier domain=sre into=edges \\\n  rows='[{"src": "api", "dst": "db", "relation": "calls"}]'`;

export function Neighbourhood({ address }: ViewProps): JSX.Element {
  const empty = (lookAgain: () => void): JSX.Element => (
    <NothingLoaded title="No graph yet" icon="lineage" example={EXAMPLE} lookAgain={lookAgain}>
      Agents add entities and the edges between them here. To try it:
    </NothingLoaded>
  );
  return (
    <InDomain address={address} table="graph.edges" empty={empty}>
      {(domain, field) => <Explorer domain={domain} domainField={field} address={address} />}
    </InDomain>
  );
}

function bestConnectedSql(domain: string): string {
  const edges = `FROM graph.edges WHERE domain = ${quoteText(domain)}`;
  return `SELECT id FROM (SELECT src AS id ${edges} UNION ALL SELECT dst ${edges}) AS ends
    GROUP BY id ORDER BY count(*) DESC, id`;
}

function Explorer({
  domain,
  domainField,
  address,
}: ViewProps & { domain: string; domainField?: JSX.Element }): JSX.Element {
  const { query } = address;
  const entities = useLoad(
    (signal) => readChoices<[string]>({ sql: bestConnectedSql(domain), limit: MOST_SUGGESTED }, signal),
    [domain],
  );
  const suggested = entities.value?.rows.map(([id]) => id) ?? [];
  const walk: Walk = {
    domain,
    entity: query.get('entity') ?? suggested[0] ?? '',
    hops: query.get('hops') ?? '2',
    direction: query.get('direction') ?? 'both',
  };
  const name = useDraft(walk.entity);
  const entity = suggested.includes(name.field.value) ? name.field.value : name.text;
  const show = (change: Partial<Walk>): void => address.show({ ...walk, entity, ...change });
  return (
    <>
      <Form class="toolbar tier-form" onSubmit={() => show({})}>
        {domainField}
        <TextField label="Entity" type="search" list="entities" required {...name.field} />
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
          {suggested.map((id) => (
            <option key={id} value={id} />
          ))}
        </datalist>
      </Form>
      {entities.value?.next_offset !== undefined && (
        <small class="soft">
          Only the {suggested.length} best connected entities are suggested. Type the id of any other.
        </small>
      )}
      {walk.entity ? (
        <Related walk={walk} address={address} />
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
