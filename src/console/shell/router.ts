import { useLayoutEffect, useState } from 'preact/hooks';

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

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute);
  useLayoutEffect(() => {
    const update = (): void => setRoute(readRoute());
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}
