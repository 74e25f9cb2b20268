import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from '../components/icon.tsx';
import { Page } from '../components/layout.tsx';
import { Empty, ErrorNote, ToolsetOff } from '../components/states.tsx';
import { LeftWrites } from './left-writes.tsx';
import { href, type Route, useRoute } from './router.ts';
import { PAGES, type PageEntry } from './routes.ts';
import { useSession } from './session.ts';
import { toggleTheme, useTheme } from './theme.ts';

/** The frame around every page. `account` says who is signed in. */
export function Shell({ account }: { account: ComponentChildren }): JSX.Element {
  const route = useRoute();
  const { tools } = useSession();
  const theme = useTheme();
  const [menuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const page = PAGES.find(({ path, needs }) => (route.page ? path === route.page : !needs || tools.has(needs.tool)));

  useEffect(() => {
    document.title = [route.item, page?.title, 'Cistern'].filter(Boolean).join(' · ');
    return () => {
      document.title = 'Cistern';
    };
  }, [page, route.item]);
  const firstRoute = useRef(route);
  useLayoutEffect(() => {
    if (route === firstRoute.current) return;
    // As a page load would, so that the keyboard goes on from the new content.
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
    setMenuOpen(false);
    scrollTo(0, 0);
  }, [page, route.item]);

  return (
    <div class="shell">
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <header class={menuOpen ? 'sidebar open' : 'sidebar'}>
        <a class="brand" href="#/">
          <img src="console/icon.svg" alt="" />
          Cistern
        </a>
        <button type="button" class="quiet menu" aria-expanded={menuOpen} onClick={() => setMenuOpen(!menuOpen)}>
          <Icon name="menu" />
          Menu
        </button>
        <Navigation current={page} />
        <div class="account">
          {account}
          <button type="button" class="quiet" onClick={toggleTheme}>
            <Icon name={theme === 'dark' ? 'sun' : 'moon'} />
            {theme === 'dark' ? 'Light theme' : 'Dark theme'}
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Content key={page?.path} page={page} route={route} />
      </main>
      <LeftWrites />
    </div>
  );
}

function Navigation({ current }: { current?: PageEntry }): JSX.Element {
  return (
    <nav aria-label="Pages">
      {[...new Set(PAGES.map(({ group }) => group))].map((group) => (
        <div key={group}>
          <p class="group">{group}</p>
          {PAGES.filter((page) => page.group === group).map((page) => (
            <a key={page.path} href={href(page.path)} aria-current={page === current ? 'page' : undefined}>
              <Icon name={page.icon} />
              {page.title}
            </a>
          ))}
        </div>
      ))}
    </nav>
  );
}

function Content({ page, route }: { page?: PageEntry; route: Route }): JSX.Element {
  const { tools } = useSession();
  const [crash, recover] = useErrorBoundary((error) => reportError(error));
  if (crash) return <ErrorNote error={crash} retry={recover} />;
  if (!page) {
    return (
      <Page title="Not found">
        <Empty title="There is no such page">Choose one from the menu.</Empty>
      </Page>
    );
  }
  if (page.needs && !tools.has(page.needs.tool)) {
    return (
      <Page title={page.title}>
        <ToolsetOff toolset={page.needs.toolset} />
      </Page>
    );
  }
  return <page.component route={route} />;
}
