import type { ComponentType } from 'preact';
import type { IconName } from '../components/icon.tsx';
import type { Route } from './router.ts';

export interface PageProps {
  route: Route;
}

export interface PageEntry {
  path: string;
  title: string;
  icon: IconName;
  group: string;
  component: ComponentType<PageProps>;
  /** A toolset that the page cannot do without, and one of its tools. */
  needs?: { toolset: string; tool: string };
}

/** In the order of the navigation. The first that can work is the home page. */
export const PAGES: PageEntry[] = [
  // Group 'Data': datasets, lineage, sql, jobs. Group 'Memory': tiers, chat. Group 'Oversight': audit, operator.
];
