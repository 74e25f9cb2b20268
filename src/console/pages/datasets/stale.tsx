import type { JSX } from 'preact';
import type { DatasetReply, Inspected } from '../../api/datasets.ts';
import { callTool } from '../../api/tools.ts';
import { Icon } from '../../components/icon.tsx';
import { ActionStatus, Note, Warnings } from '../../components/states.tsx';
import { useAction } from '../../hooks/use-action.ts';

/** Says that a dataset is stale and offers to rebuild it where that can work, and then says what was rebuilt. */
export function StaleNote({ dataset, onRefreshed }: { dataset: Inspected; onRefreshed(): void }): JSX.Element {
  const action = useAction<DatasetReply & { refreshed: string[] }>();
  const refresh = async (): Promise<void> => {
    if (await action.run((options) => callTool('refresh_dataset', { name: dataset.name }, options))) onRefreshed();
  };
  const button = (
    <button type="button" disabled={action.busy} onClick={refresh}>
      <Icon name="refresh" />
      Refresh
    </button>
  );
  const rebuilt = action.value?.refreshed.join(', ');
  return (
    <>
      {dataset.stale ? (
        <Note tone="warn" action={dataset.cannot_refresh ? undefined : button}>
          <strong>Stale.</strong> Something that it was derived from has changed since. {dataset.cannot_refresh}
        </Note>
      ) : (
        rebuilt && <Note tone="good">Rebuilt {rebuilt}.</Note>
      )}
      <ActionStatus action={action} label="Rebuilding…" />
      <Warnings warnings={action.value?.warnings} />
    </>
  );
}
