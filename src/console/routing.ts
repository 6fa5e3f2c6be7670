// A page's address follows the `#`, so the console works under any prefix that a proxy gives it.
import { useEffect, useState } from 'preact/hooks';
import type { Ref } from '../plan/reference.ts';

export type QueryParams = Record<string, string | undefined>;

export interface PageLocation {
  /** Decoded: `#/runs/3f9c` is `['runs', '3f9c']`. */
  parts: string[];
  query: QueryParams;
}

/** Leaves out what is empty. */
export function buildPath(parts: string[], query: QueryParams = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return parts.map(encodeURIComponent).join('/') + (search.size > 0 ? `?${search}` : '');
}

export const pageHref = (parts: string[], query?: QueryParams): string => `#/${buildPath(parts, query)}`;

export const definitionHref = ({ kind, name }: Ref, release?: string): string =>
  pageHref(['catalog', kind, name], { release });

function currentLocation(): PageLocation {
  const [path = '', ...search] = location.hash.slice(1).split('?');
  // Unlike decodeURIComponent, this takes a stray `%` as it stands.
  const decoded = (part: string): string => new URLSearchParams(`p=${part}`).get('p') as string;
  const query = Object.fromEntries(new URLSearchParams(search.join('?')));
  return { parts: path.split('/').filter(Boolean).map(decoded), query };
}

/** Changes the query of this page, without a new entry in the history. */
export function setQuery(change: QueryParams): void {
  const { parts, query } = currentLocation();
  history.replaceState(null, '', pageHref(parts, { ...query, ...change }));
  dispatchEvent(new Event('hashchange'));
}

export function usePageLocation(): PageLocation {
  const [address, setAddress] = useState(currentLocation);
  useEffect(() => {
    const update = (): void => setAddress(currentLocation());
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return address;
}
