import './datasets.css';
import type { JSX } from 'preact';
import type { PageProps } from '../../shell/routes.ts';
import { DatasetDetail } from './detail.tsx';
import { DatasetList } from './list.tsx';

export function DatasetsPage({ route: { item, query } }: PageProps): JSX.Element {
  return item ? <DatasetDetail key={item} name={item} query={query} /> : <DatasetList query={query} />;
}
