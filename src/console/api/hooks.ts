// Hooks that track the state of API requests: `useLoad` for reading, and `useAsyncAction` for changes.
import { useEffect, useRef, useState } from 'preact/hooks';
import { type ApiError, request } from './client.ts';

/** How often to reload data that other people or runs may change. */
export const POLL_INTERVAL_MS = 3_000;

export interface LoadState<T> {
  /** The latest data. It is kept when a later reload fails. */
  data?: T;
  error?: ApiError;
  /** The `before` or `offset` parameter that gets the next page, if there is one. */
  next?: string;
  reload(): void;
}

/**
 * Loads a path of the API. With `pollInterval`, it reloads at that interval while the tab is visible, and after each
 * `post`, until `isFinal` accepts the data.
 */
export function useLoad<T>(
  path: string | undefined,
  pollInterval?: number,
  isFinal?: (data: T) => boolean,
): LoadState<T> {
  const [state, setState] = useState<Omit<LoadState<T>, 'reload'> & { path?: string }>({});
  const reload = useRef(() => {});
  useEffect(() => {
    if (path === undefined) return;
    const controller = new AbortController();
    const { signal } = controller;
    let [busy, isReloadRequested] = [false, false];
    const load = async (): Promise<void> => {
      isReloadRequested = busy;
      if (busy || signal.aborted) return;
      busy = true;
      try {
        const response = await request(path, { signal });
        const next = /[?&](?:before|offset)=(\w+)/.exec(response.headers.get('link') ?? '')?.[1];
        const data = await response.json();
        setState({ path, data, next });
        if (isFinal?.(data)) controller.abort();
      } catch (error) {
        if (!signal.aborted) setState((old) => ({ ...(old.path === path && old), path, error: error as ApiError }));
      }
      busy = false;
      if (isReloadRequested) await load();
    };
    if (pollInterval) poll(load, pollInterval, signal);
    reload.current = load;
    load();
    return () => controller.abort();
  }, [path, pollInterval]);
  return { ...(state.path === path && state), reload: () => reload.current() };
}

/** Calls `load` at the interval and after each change, while the tab is visible and until the signal aborts. */
export function poll(load: () => unknown, interval: number, signal: AbortSignal): void {
  const refresh = (): unknown => document.hidden || load();
  const timer = setInterval(refresh, interval);
  signal.addEventListener('abort', () => clearInterval(timer));
  for (const event of ['changed', 'visibilitychange']) addEventListener(event, refresh, { signal });
}

export interface AsyncAction {
  busy: boolean;
  error?: ApiError;
  /** Runs `action`, unless the previous action is still running. */
  run(action: () => Promise<unknown>): Promise<void>;
}

export function useAsyncAction(): AsyncAction {
  const [state, setState] = useState<Omit<AsyncAction, 'run'>>({ busy: false });
  const busy = useRef(false);
  async function run(action: () => Promise<unknown>): Promise<void> {
    if (busy.current) return;
    busy.current = true;
    setState({ busy: true });
    const error = await action().then(
      () => undefined,
      (thrown: ApiError) => thrown,
    );
    busy.current = false;
    setState({ busy: false, error });
  }
  return { ...state, run };
}
