// Reads and builds the console's URLs. The page's path comes after the `#`, so the console works under any path prefix
// that a proxy puts it behind.
import { useEffect, useState } from 'preact/hooks';
import type { Ref } from '../plan/reference.ts';

export type QueryParams = Record<string, string | undefined>;

export interface PageLocation {
  /** The decoded segments of the path: `#/runs/3f9c` gives `['runs', '3f9c']`. */
  parts: string[];
  query: QueryParams;
}

/** Encodes path segments and a query as `a/b?x=1`. Empty parameters are left out. */
export function buildPath(parts: string[], query: QueryParams = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return parts.map(encodeURIComponent).join('/') + (search.size > 0 ? `?${search}` : '');
}

export const pageHref = (parts: string[], query?: QueryParams): string => `#/${buildPath(parts, query)}`;

export const definitionHref = ({ kind, name }: Ref, release?: string): string =>
  pageHref(['catalog', kind, name], { release });

/** Without `conversation`, it leads to a new one. */
export const conversationHref = (name: string, conversation?: string): string =>
  pageHref(['chat', name], { conversation });

function currentLocation(): PageLocation {
  const [path = '', ...search] = location.hash.slice(1).split('?');
  // Unlike decodeURIComponent, this does not throw on a stray `%`.
  const decoded = (part: string): string => new URLSearchParams(`p=${part}`).get('p') as string;
  const query = Object.fromEntries(new URLSearchParams(search.join('?')));
  return { parts: path.split('/').filter(Boolean).map(decoded), query };
}

/** Changes query parameters of the current page, without adding an entry to the browser's history. */
export function setQuery(change: QueryParams): void {
  const { parts, query } = currentLocation();
  history.replaceState(null, '', pageHref(parts, { ...query, ...change }));
  dispatchEvent(new Event('hashchange'));
}

export function usePageLocation(): PageLocation {
  const [page, setPage] = useState(currentLocation);
  useEffect(() => {
    const update = (): void => setPage(currentLocation());
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return page;
}
