import { useStore } from '../hooks/use-store.ts';
import { Store } from '../store.ts';
import { currentVisit } from './visit.ts';

/** `#/datasets/orders?tab=profile` is the page `datasets` with the item `orders`. */
export interface Route {
  page: string;
  item?: string;
  query: URLSearchParams;
}

type Query = Record<string, string | undefined>;

export function href(page: string, item?: string, query: Query = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return `#/${page}${item ? `/${encodeURIComponent(item)}` : ''}${search.size > 0 ? `?${search}` : ''}`;
}

export function navigate(page: string, item?: string, query?: Query): void {
  location.hash = href(page, item, query);
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function readRoute(): Route {
  const [, page = '', item, search] = /^#\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { page, item: item ? decode(item) : undefined, query: new URLSearchParams(search) };
}

/** An address may hold names and search words. Of one that an earlier visit left, only the page is kept. */
function claimAddress(): Route {
  const { id } = currentVisit();
  const isOwn = (history.state?.visit ?? id) === id;
  history.replaceState({ visit: id }, '', isOwn ? undefined : href(readRoute().page));
  return readRoute();
}

const route = new Store(claimAddress());

export function readAddressAgain(): void {
  route.set(claimAddress());
}

addEventListener('hashchange', readAddressAgain);

/** Changes the address without adding to the history. */
export function replaceAddress(address: string): void {
  history.replaceState(history.state, '', address);
  readAddressAgain();
}

export function useRoute(): Route {
  return useStore(route);
}
