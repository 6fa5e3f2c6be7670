import { useEffect, useRef, useState } from 'preact/hooks';
import { type ApiError, request } from './client.ts';

/** How often, in milliseconds, a list that others change is loaded again. */
export const POLL_INTERVAL_MS = 3_000;

export interface LoadState<T> {
  /** It stays when a later load fails. */
  data?: T;
  error?: ApiError;
  /** The `before` of the next page, if there is one. */
  next?: string;
  reload(): void;
}

/**
 * Gets a path of the API. With `every`, it does so again after each change made here, and that often while the tab is
 * in view, until the reply `isFinal`.
 */
export function useLoad<T>(path: string | undefined, every?: number, isFinal?: (data: T) => boolean): LoadState<T> {
  const [state, setState] = useState<Omit<LoadState<T>, 'reload'> & { path?: string }>({});
  const reload = useRef(() => {});
  useEffect(() => {
    if (path === undefined) return;
    const left = new AbortController();
    const { signal } = left;
    let [busy, again] = [false, false];
    const load = async (): Promise<void> => {
      again = busy;
      if (busy || signal.aborted) return;
      busy = true;
      try {
        const response = await request(path, { signal });
        const next = /[?&]before=(\w+)/.exec(response.headers.get('link') ?? '')?.[1];
        const data = await response.json();
        setState({ path, data, next });
        if (isFinal?.(data)) left.abort();
      } catch (error) {
        if (!signal.aborted) setState((old) => ({ ...(old.path === path && old), path, error: error as ApiError }));
      }
      busy = false;
      if (again) await load();
    };
    const refresh = (): unknown => document.hidden || load();
    const timer = every && setInterval(refresh, every);
    if (every) for (const event of ['changed', 'visibilitychange']) addEventListener(event, refresh, { signal });
    reload.current = load;
    load();
    return () => {
      left.abort();
      clearInterval(timer);
    };
  }, [path, every]);
  return { ...(state.path === path && state), reload: () => reload.current() };
}

export interface AsyncAction {
  busy: boolean;
  error?: ApiError;
  /** Does nothing while the one before is under way. */
  run(work: () => Promise<unknown>): Promise<void>;
}

export function useAsyncAction(): AsyncAction {
  const [state, setState] = useState<Omit<AsyncAction, 'run'>>({ busy: false });
  const busy = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (busy.current) return;
    busy.current = true;
    setState({ busy: true });
    const error = await work().then(
      () => undefined,
      (thrown: ApiError) => thrown,
    );
    busy.current = false;
    setState({ busy: false, error });
  }
  return { ...state, run };
}
