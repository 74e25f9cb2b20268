import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ColumnReply } from '../../../catalog/describe.ts';
import type { ColumnProfile, Inspected, Preview } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { Icon } from '../../components/icon.tsx';
import { describePage, Pager, type Paging, usePaging } from '../../components/pager.tsx';
import { Loaded } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { type Load, useLoad } from '../../hooks/use-load.ts';
import { ColumnCard } from './column-card.tsx';
import { ColumnButtons, type ColumnChoice, ColumnDialog } from './edit/column-actions.tsx';
import { EditableRows } from './edit/editable-rows.tsx';
import type { Editing } from './edit/editing.ts';
import { PreviewRows } from './preview-rows.tsx';

interface TabProps {
  dataset: Inspected;
  /** Every page is of this version, whatever is written meanwhile. */
  shown: Pick<Inspected, 'version' | 'row_count'>;
  editing?: Editing;
}

interface Columns {
  schema: ColumnReply[];
  truncated: boolean;
}

function useRecall<Reply>({ dataset, shown }: TabProps, mode: string): [Load<Reply>, Paging<number>] {
  const paging = usePaging(0);
  const { name, source } = dataset;
  const offset = paging.position;
  const resultId = useRef<string>(undefined);
  const recall = async (signal: AbortSignal): Promise<Reply> => {
    if (source !== 'tier')
      return callTool('recall_dataset', { name, mode, version: shown.version, offset }, { signal });
    if (mode !== 'preview') return callTool('recall_dataset', { name, mode, offset }, { signal });
    // A tier table has no versions, so its pages are held together by a kept result.
    const args = { sql: `SELECT * FROM ${name}`, offset, result_id: offset > 0 ? resultId.current : undefined };
    const page = await callTool<Reply & Preview>('query_memory', args, { signal });
    if (offset === 0) resultId.current = page.result_id;
    return page;
  };
  const load = useLoad(recall, [offset]);
  // A reload keeps the page and the focus where they were before an edit.
  const loaded = useRef(shown.version);
  useEffect(() => {
    if (shown.version !== loaded.current) load.reload();
    loaded.current = shown.version;
  }, [shown.version]);
  return [load, paging];
}

export function PreviewTab(props: TabProps): JSX.Element {
  const [load, paging] = useRecall<Preview>(props, 'preview');
  const total = props.dataset.source === 'tier' ? undefined : props.shown.row_count;
  const [isEditing, setEditing] = useState(false);
  const { editing } = props;
  useEffect(() => {
    if (load.value?.row_count === 0) paging.back?.();
  }, [load.value]);
  return (
    <>
      {editing && (
        <div class="row">
          <button type="button" aria-pressed={isEditing} onClick={() => setEditing(!isEditing)}>
            <Icon name="edit" />
            Edit rows
          </button>
        </div>
      )}
      <Loaded load={load}>
        {(preview) => (
          <PreviewRows label="Preview" preview={preview} paging={paging} total={total}>
            {editing && isEditing && <EditableRows editing={editing} preview={preview} offset={paging.position} />}
          </PreviewRows>
        )}
      </Loaded>
    </>
  );
}

function ColumnPager({ schema, truncated, paging }: Columns & { paging: Paging<number> }): JSX.Element {
  const end = paging.position + schema.length;
  const summary = describePage('column', paging.position, schema.length, truncated);
  return <Pager paging={paging} next={truncated ? end : undefined} summary={summary} />;
}

const SCHEMA_COLUMNS: Column<ColumnReply>[] = [
  { title: 'Column', cell: ({ name }) => <strong class="value">{name}</strong> },
  { title: 'Type', cell: ({ type }) => <code class="value">{type}</code> },
  { title: 'Description', cell: ({ description }) => <span class="value soft">{description}</span> },
];

export function SchemaTab(props: TabProps): JSX.Element {
  const [load, paging] = useRecall<Columns>(props, 'schema');
  const { editing } = props;
  const [choice, setChoice] = useState<ColumnChoice>();
  const actions: Column<ColumnReply>[] = editing
    ? [{ title: 'Change', cell: (column) => <ColumnButtons column={column} onChoose={setChoice} /> }]
    : [];
  return (
    <Loaded load={load}>
      {(reply) => (
        <>
          <Table label="Schema" columns={SCHEMA_COLUMNS.toSpliced(2, 0, ...actions)} rows={reply.schema} />
          <ColumnPager {...reply} paging={paging} />
          {editing && choice && <ColumnDialog {...choice} editing={editing} onClose={() => setChoice(undefined)} />}
        </>
      )}
    </Loaded>
  );
}

export function ProfileTab(props: TabProps): JSX.Element {
  const [load, paging] = useRecall<Columns & { row_count: number; profile: ColumnProfile[] }>(props, 'stats');
  return (
    <Loaded load={load}>
      {(reply) => (
        <>
          <div class="column-cards">
            {reply.profile.map((profile, at) => (
              <ColumnCard key={profile.name} profile={profile} type={reply.schema[at]?.type} rows={reply.row_count} />
            ))}
          </div>
          <ColumnPager {...reply} paging={paging} />
        </>
      )}
    </Loaded>
  );
}
