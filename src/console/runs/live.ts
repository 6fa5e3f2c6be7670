// Keeps a run and its timeline up to date, by reading the server's event stream.
import { useEffect, useMemo, useState } from 'preact/hooks';
import { hasEnded, type Run, type TimelineEntry } from '../../runtime/core/runtime.ts';
import { type ApiError, apiPath, request } from '../api/client.ts';
import { objectsOf, readEventBatches } from '../api/events.ts';
import { type LoadState, POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import type { QueryParams } from '../routing.ts';
import { TimelineSpans } from './trace.ts';

/** The page renders at most this often, however fast entries arrive. */
const RENDER_INTERVAL_MS = 150;

/** Loads a run and its timeline, and keeps both up to date until the run ends. */
export function useLiveRun(
  id: string,
  reveal: boolean,
): { load: LoadState<Run>; trace: TimelineSpans; streamError?: ApiError } {
  const query = { reveal: reveal ? 'true' : '' };
  const load = useLoad<Run>(apiPath(['runs', id], query), POLL_INTERVAL_MS, ({ status }) => hasEnded(status));
  const trace = useMemo(() => new TimelineSpans(), [id, reveal]);
  const [streamError, setStreamError] = useState<ApiError>();
  const [, rerender] = useState({});
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const update = (): void => {
      timer = undefined;
      rerender({});
      load.reload();
    };
    return whileTabIsVisible((signal) =>
      streamTimeline(id, query, trace.length, signal, {
        onConnectionError: setStreamError,
        onEntries(entries) {
          for (const entry of entries) trace.add(entry);
          if (timer === undefined) timer = setTimeout(update, RENDER_INTERVAL_MS);
        },
      }).then(() => signal.aborted || update()),
    );
  }, [trace]);
  return { load, trace, streamError };
}

/**
 * Runs `task` while the tab is visible, and aborts it when the tab is hidden. A browser opens at most six connections
 * to a server, so streams in hidden tabs would block the visible one.
 */
function whileTabIsVisible(task: (signal: AbortSignal) => unknown): () => void {
  let current = new AbortController();
  const update = (): void => {
    current.abort();
    current = new AbortController();
    if (!document.hidden) task(current.signal);
  };
  addEventListener('visibilitychange', update);
  update();
  return () => {
    removeEventListener('visibilitychange', update);
    current.abort();
  };
}

const RECONNECT_DELAY_MS = 1_500;
const TRANSIENT_CODES = ['unreachable', 'stopping', 'internal', 'too-many'];

interface StreamListener {
  onEntries(entries: TimelineEntry[]): void;
  /** Called with the error when the stream breaks, and without one when it has reconnected. */
  onConnectionError(error?: ApiError): void;
}

/** Streams a run's timeline until the run ends, the server refuses, or `signal` aborts. A broken stream reconnects. */
async function streamTimeline(
  id: string,
  query: QueryParams,
  after: number,
  signal: AbortSignal,
  listener: StreamListener,
): Promise<void> {
  let seen = after;
  while (!signal.aborted) {
    try {
      const response = await request(apiPath(['runs', id, 'events'], { ...query, after: String(seen) }), { signal });
      listener.onConnectionError();
      for await (const events of readEventBatches(response)) {
        if (signal.aborted) return;
        const entries = objectsOf<TimelineEntry>(events);
        seen += entries.length;
        if (entries.length > 0) listener.onEntries(entries);
        if (events.some(({ event }) => event === 'end')) return;
      }
    } catch (error) {
      if (signal.aborted) return;
      listener.onConnectionError(error as ApiError);
      if (!TRANSIENT_CODES.includes((error as ApiError).code)) return;
    }
    await new Promise((resume) => setTimeout(resume, RECONNECT_DELAY_MS));
  }
}
