// Keeps what has been typed and not yet sent, across other pages and a reload. It lasts until the tab closes.
import { useEffect, useState } from 'preact/hooks';
import { useSession } from '../shell/session.tsx';

const PREFIX = 'tenon-draft:';

/** Has each value whole. The tab's storage has only what may be written to disk. */
const memory = new Map<string, unknown>();
const changes = new EventTarget();
/** Whose drafts are in memory. */
let owner: string | undefined;
let isSignedIn = false;

/** A function is given the latest value, which may have been typed since the page was drawn. */
type Next<T> = T | undefined | ((latest: T | undefined) => T | undefined);

export type StoredDraft<T> = [value: T | undefined, keep: (next: Next<T>) => void];

/**
 * Like `useState`, for a JSON value that is known by `name`. Keeping `undefined` forgets it, so do that once it is
 * sent. `storable` gives the value without its sensitive parts: only that outlasts a reload.
 */
export function useStoredDraft<T>(name: string, storable: (value: T) => T = (value) => value): StoredDraft<T> {
  const person = useSession().me.name;
  const key = prefixOf(person) + name;
  const [, redraw] = useState({});
  useEffect(() => {
    const update = (): void => redraw({});
    changes.addEventListener(key, update);
    return () => changes.removeEventListener(key, update);
  }, [key]);
  if (!memory.has(key)) memory.set(key, JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined);

  function keep(next: Next<T>): void {
    // A reply may arrive after its sender has signed out.
    if (!isSignedIn || person !== owner) return;
    const value = next instanceof Function ? next(memory.get(key) as T | undefined) : next;
    memory.set(key, value);
    store(key, value === undefined ? undefined : storable(value));
    redraw({});
    changes.dispatchEvent(new Event(key));
  }
  return [memory.get(key) as T | undefined, keep];
}

const prefixOf = (person: string): string => `${PREFIX}${encodeURIComponent(person)}:`;

function store(key: string, value: unknown): void {
  sessionStorage.removeItem(key);
  try {
    if (value !== undefined) sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The storage is full. The value stays in memory, and typing goes on.
  }
}

/** Erases the drafts of everyone else. */
export function openDrafts(person: string): void {
  if (person !== owner) memory.clear();
  [owner, isSignedIn] = [person, true];
  eraseStored((key) => !key.startsWith(prefixOf(person)));
}

/** If they `mayReturn`, as when a token is being replaced, the drafts wait in memory for the same name. */
export function closeDrafts(mayReturn: boolean): void {
  isSignedIn = false;
  if (!mayReturn) memory.clear();
  eraseStored(() => true);
}

function eraseStored(isErased: (key: string) => boolean): void {
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith(PREFIX) && isErased(key)) sessionStorage.removeItem(key);
  }
}
