import './tiers.css';
import type { JSX } from 'preact';
import { Tabs } from '../../components/controls.tsx';
import { Page } from '../../components/layout.tsx';
import { ToolsetOff } from '../../components/states.tsx';
import { href } from '../../shell/router.ts';
import type { PageProps } from '../../shell/routes.ts';
import { useSession } from '../../shell/session.ts';
import { Events } from './events.tsx';
import { Memories } from './memories.tsx';
import { Neighbourhood } from './neighbourhood.tsx';
import { Search } from './search.tsx';
import { useAddress } from './use-address.ts';

const VIEWS = [
  { item: 'events', title: 'Events', toolset: 'tiers', tool: 'search_events', View: Events },
  { item: 'search', title: 'Search', toolset: 'tiers', tool: 'semantic_search', View: Search },
  { item: 'graph', title: 'Graph', toolset: 'tiers', tool: 'find_related_entities', View: Neighbourhood },
  { item: 'memories', title: 'Memories', toolset: 'conversation', tool: 'get_conversation_history', View: Memories },
] as const;

export function TiersPage({ route }: PageProps): JSX.Element {
  const { tools } = useSession();
  const view = VIEWS.find(({ item }) => item === route.item) ?? VIEWS.find(({ tool }) => tools.has(tool)) ?? VIEWS[0];
  const address = useAddress(view.item, route.query);
  const domain = route.query.get('domain') ?? undefined;
  const tabs = VIEWS.map(({ item, title }) => ({
    title,
    href: href('tiers', item, { domain }),
    current: item === view.item,
  }));
  return (
    <Page title="Tiers" lead="What is happening now, what happened before, and what depends on what.">
      <Tabs label="Tiers" tabs={tabs} />
      {tools.has(view.tool) ? <view.View address={address} /> : <ToolsetOff toolset={view.toolset} />}
    </Page>
  );
}
