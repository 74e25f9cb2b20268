import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Inspected, inspectDataset, sourceLabel } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { Confirm } from '../../components/confirm.tsx';
import { Tabs } from '../../components/controls.tsx';
import { Icon } from '../../components/icon.tsx';
import { Card, Facts, Page, Time } from '../../components/layout.tsx';
import { Loaded, Note } from '../../components/states.tsx';
import { formatBytes, formatCount } from '../../format.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { href, navigate } from '../../shell/router.ts';
import { useSession } from '../../shell/session.ts';
import type { Editing, Saved } from './edit/editing.ts';
import { quoteDataset } from './edit/literals.ts';
import { SavedNote } from './edit/saved-note.tsx';
import { ExportButton } from './export.tsx';
import { Tags } from './list.tsx';
import { PreviewTab, ProfileTab, SchemaTab } from './recall.tsx';
import { StaleNote } from './stale.tsx';
import { VersionsTab } from './versions.tsx';

const TABS = ['Preview', 'Schema', 'Profile', 'Versions'];

export function DatasetDetail({ name, query }: { name: string; query: URLSearchParams }): JSX.Element {
  const load = useLoad((signal) => inspectDataset(name, signal));
  const dataset = load.value;
  const lead = dataset?.description;
  return (
    <Page
      title={name}
      lead={lead}
      parent={{ title: 'Datasets', href: href('datasets') }}
      actions={dataset && <Actions dataset={dataset} />}
    >
      <Loaded load={load}>
        {(loaded) => (
          <>
            <StaleNote dataset={loaded} onRefreshed={load.reload} />
            <Summary dataset={loaded} />
            <Views dataset={loaded} query={query} onChanged={load.reload} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ dataset: { name, source, lineage } }: { dataset: Inspected }): JSX.Element {
  const [forgetting, setForgetting] = useState(false);
  return (
    <>
      <a class="button" href={href('sql', undefined, { sql: `SELECT *\nFROM ${quoteDataset(name)}` })}>
        <Icon name="code" />
        Query
      </a>
      <a class="button" href={href('lineage', name)}>
        <Icon name="lineage" />
        Lineage
      </a>
      <ExportButton selection={{ name }} />
      {source !== 'tier' && (
        <button type="button" class="danger" onClick={() => setForgetting(true)}>
          Forget
        </button>
      )}
      {forgetting && (
        <Confirm
          title={`Forget ${name}?`}
          verb="Forget"
          work={(options) => callTool<{ restorable_until: string | null }>('forget_dataset', { name }, options)}
          onDone={({ restorable_until }) =>
            navigate('datasets', undefined, restorable_until ? { forgotten: name } : {})
          }
          onClose={() => setForgetting(false)}
        >
          <p>Agents will no longer see it. It can be brought back for as long as this server keeps old versions.</p>
          {lineage.children.length > 0 && (
            <p>These keep their rows, and become stale: {lineage.children.join(', ')}.</p>
          )}
        </Confirm>
      )}
    </>
  );
}

function Summary({ dataset }: { dataset: Inspected }): JSX.Element {
  const stored = dataset.source !== 'tier';
  return (
    <Card>
      <Facts
        facts={{
          Rows: formatCount(dataset.row_count),
          Size: stored ? formatBytes(dataset.size_bytes) : undefined,
          Version: stored ? dataset.version : undefined,
          Source: sourceLabel(dataset.source),
          Updated: <Time value={dataset.updated_at} />,
          Expires: dataset.expires_at ? <Time value={dataset.expires_at} /> : undefined,
          Tags: dataset.tags.length > 0 ? <Tags tags={dataset.tags} /> : undefined,
        }}
      />
      {dataset.lineage.producing_sql && <pre>{dataset.lineage.producing_sql}</pre>}
    </Card>
  );
}

function Views(props: { dataset: Inspected; query: URLSearchParams; onChanged(): void }): JSX.Element {
  const { dataset, query } = props;
  const { name } = dataset;
  const titles = dataset.versions.length > 0 ? TABS : TABS.slice(0, -1);
  const current = titles.find((title) => title.toLowerCase() === query.get('tab')) ?? 'Preview';
  const earlier = current === 'Versions' ? undefined : (query.get('version') ?? undefined);
  const tabs = titles.map((title) => ({
    title,
    href: href('datasets', name, { tab: title.toLowerCase(), version: earlier }),
    current: title === current,
  }));
  const { readOnly } = useSession();
  const [last, setLast] = useState<{ saved: Saved; before: number }>();
  const onSaved = (saved: Saved): void => {
    setLast({ saved, before: dataset.version });
    props.onChanged();
  };
  const mayEdit = !readOnly && !earlier && dataset.source !== 'tier';
  const editing: Editing | undefined = mayEdit ? { dataset, onSaved, onOutdated: props.onChanged } : undefined;
  const onRestored = (): void => {
    setLast(undefined);
    props.onChanged();
  };
  const latest = <a href={href('datasets', name, { tab: current.toLowerCase() })}>Show the latest</a>;
  return (
    <>
      <Tabs label="Views" tabs={tabs} />
      {earlier && <Note action={latest}>This is version {earlier}.</Note>}
      {last && !earlier && (
        <SavedNote
          key={last}
          saved={last.saved}
          madeVersion={last.saved.reply.version > last.before}
          onChanged={props.onChanged}
        />
      )}
      {current === 'Preview' && <PreviewTab key={earlier} editing={editing} dataset={dataset} version={earlier} />}
      {current === 'Schema' && <SchemaTab key={earlier} editing={editing} dataset={dataset} version={earlier} />}
      {current === 'Profile' && <ProfileTab key={earlier} dataset={dataset} version={earlier} />}
      {current === 'Versions' && <VersionsTab dataset={dataset} onRestored={onRestored} />}
    </>
  );
}
