// Stores what has been typed but not yet sent, so that it survives navigation and a reload until the tab closes.
import { useEffect, useState } from 'preact/hooks';
import { useSession } from '../shell/session.tsx';

const PREFIX = 'tenon-draft:';

/** The complete drafts. `sessionStorage` gets copies without sensitive text, because browsers may write it to disk. */
const memory = new Map<string, unknown>();
const changes = new EventTarget();
/** The user whose drafts are in memory. */
let currentUser: string | undefined;
let isSignedIn = false;

/** A new value, or a function of the latest value, which may be newer than the one last rendered. */
type Update<T> = T | undefined | ((latest: T | undefined) => T | undefined);

export type StoredDraft<T> = [value: T | undefined, setValue: (next: Update<T>) => void];

/**
 * Like `useState`, for a JSON value that is stored under `name`. Set it to `undefined` once it has been sent, to delete
 * it. `storable` returns the value without its sensitive parts, and only that part survives a reload.
 */
export function useStoredDraft<T>(name: string, storable: (value: T) => T = (value) => value): StoredDraft<T> {
  const user = useSession().me.name;
  const key = prefixOf(user) + name;
  const [, rerender] = useState({});
  useEffect(() => {
    const update = (): void => rerender({});
    changes.addEventListener(key, update);
    return () => changes.removeEventListener(key, update);
  }, [key]);
  if (!memory.has(key)) memory.set(key, JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined);

  function setValue(next: Update<T>): void {
    // A response may arrive after the user who sent the request has signed out.
    if (!isSignedIn || user !== currentUser) return;
    const value = next instanceof Function ? next(memory.get(key) as T | undefined) : next;
    memory.set(key, value);
    store(key, value === undefined ? undefined : storable(value));
    rerender({});
    changes.dispatchEvent(new Event(key));
  }
  return [memory.get(key) as T | undefined, setValue];
}

const prefixOf = (user: string): string => `${PREFIX}${encodeURIComponent(user)}:`;

function store(key: string, value: unknown): void {
  sessionStorage.removeItem(key);
  try {
    if (value !== undefined) sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The storage is full. The value is still in memory, so the user can keep typing.
  }
}

/** Called at sign-in. Deletes the drafts of all other users. */
export function openDrafts(user: string): void {
  if (user !== currentUser) memory.clear();
  [currentUser, isSignedIn] = [user, true];
  eraseStored((key) => !key.startsWith(prefixOf(user)));
}

/**
 * Called at sign-out. With `mayReturn`, as when a token is being replaced, the drafts stay in memory in case the same
 * user signs in again.
 */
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
