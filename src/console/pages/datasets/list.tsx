import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type Listing, sourceLabel } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { Icon } from '../../components/icon.tsx';
import { Badge, Page, Time } from '../../components/layout.tsx';
import { Pager, usePaging } from '../../components/pager.tsx';
import { Empty, ErrorNote, Loaded, Note, Warnings } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';
import { useAction } from '../../hooks/use-action.ts';
import { useLoad } from '../../hooks/use-load.ts';
import { href, navigate } from '../../shell/router.ts';
import { UploadDialog } from './upload/dialog.tsx';
import { useFileDrop } from './upload/use-file-drop.ts';

const TYPING_PAUSE_MS = 200;

const COLUMNS: Column<Listing['datasets'][number]>[] = [
  {
    title: 'Name',
    cell: ({ name, stale }) => (
      <span class="dataset-name">
        <a href={href('datasets', name)}>{name}</a>
        {stale && <Badge tone="warn">stale</Badge>}
      </span>
    ),
  },
  { title: 'Rows', numeric: true, cell: ({ row_count }) => formatCount(row_count) },
  { title: 'Source', cell: ({ source }) => sourceLabel(source) },
  { title: 'Tags', cell: ({ tags }) => <Tags tags={tags} /> },
  { title: 'Updated', cell: ({ updated_at }) => <Time value={updated_at} /> },
];

export function Tags({ tags }: { tags: string[] }): JSX.Element {
  return (
    <span class="row">
      {tags.map((tag) => (
        <Badge key={tag}>{tag}</Badge>
      ))}
    </span>
  );
}

export function DatasetList({ forgotten }: { forgotten: string | null }): JSX.Element {
  const [typed, setTyped] = useState('');
  const [search, setSearch] = useState('');
  const [upload, setUpload] = useState<{ files: File[] }>();
  const [imports, setImports] = useState(0);
  const dragging = useFileDrop((files) => setUpload({ files }));
  useEffect(() => {
    const timer = setTimeout(() => setSearch(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const uploadButton = (
    <button type="button" class="primary" onClick={() => setUpload({ files: [] })}>
      <Icon name="upload" />
      Upload a file
    </button>
  );

  return (
    <Page title="Datasets" lead="The tables that you and your agents have stored." actions={uploadButton}>
      {forgotten && <Forgotten name={forgotten} />}
      <label class="dataset-search">
        <Icon name="search" />
        <input
          type="search"
          aria-label="Search datasets"
          placeholder="Search names, tags, columns and descriptions"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
      <Results key={`${imports} ${search}`} search={search} />
      {upload && (
        <UploadDialog
          dropped={upload.files}
          dragging={dragging}
          onImported={() => setImports((count) => count + 1)}
          onClose={() => setUpload(undefined)}
        />
      )}
      {dragging && !upload && <div class="drop-veil">Drop the file to upload it</div>}
    </Page>
  );
}

function Results({ search }: { search: string }): JSX.Element {
  const paging = usePaging('');
  const cursor = paging.position;
  const load = useLoad((signal) => callTool<Listing>('list_memory', { search, cursor }, { signal }), [cursor]);
  const nothing = search ? (
    <Empty title="No dataset matches">Try fewer words, or other ones.</Empty>
  ) : (
    <Empty icon="table" title="No datasets yet">
      Drop a CSV, Excel, JSON, Parquet or Arrow file on this page, or have an agent call <code>remember_dataset</code>.
    </Empty>
  );
  return (
    <Loaded load={load}>
      {({ datasets, next_cursor, warnings }) => (
        <>
          <Warnings warnings={warnings} />
          {datasets.length === 0 ? nothing : <Table label="Datasets" columns={COLUMNS} rows={datasets} />}
          {(datasets.length > 0 || paging.back) && (
            <Pager paging={paging} next={next_cursor ?? undefined} summary={formatCount(datasets.length, 'dataset')} />
          )}
        </>
      )}
    </Loaded>
  );
}

function Forgotten({ name }: { name: string }): JSX.Element {
  const undo = useAction();
  const restore = async (): Promise<void> => {
    // Were the name in use again, a restore would undo that dataset's last change instead.
    const done = await undo.run(async (options) => {
      const { datasets } = await callTool<Listing>('list_memory', { search: name }, options);
      if (datasets.some((dataset) => dataset.name === name)) return true;
      return callTool('restore_dataset', { name }, options);
    });
    if (done) navigate('datasets', name);
  };
  const button = (
    <button type="button" disabled={undo.busy} onClick={restore}>
      Bring it back
    </button>
  );
  return (
    <>
      <Note action={button}>
        <strong>{name}</strong> is forgotten.
      </Note>
      <ErrorNote error={undo.error} />
    </>
  );
}
