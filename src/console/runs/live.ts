import { useEffect, useMemo, useState } from 'preact/hooks';
import { hasEnded, type Run } from '../../runtime/service.ts';
import { type ApiError, apiPath } from '../api/client.ts';
import { type LoadState, POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import { streamTimeline } from '../api/stream.ts';
import { RunTrace } from './trace.ts';

/** The page is drawn again at most this often, however fast entries come. */
const RENDER_INTERVAL_MS = 150;

/** A run and its timeline, kept up to date until it ends. */
export function useLiveRun(id: string, reveal: boolean): { load: LoadState<Run>; trace: RunTrace; trouble?: ApiError } {
  const query = { reveal: reveal ? 'true' : '' };
  const load = useLoad<Run>(apiPath(['runs', id], query), POLL_INTERVAL_MS, ({ status }) => hasEnded(status));
  const trace = useMemo(() => new RunTrace(), [id, reveal]);
  const [trouble, setTrouble] = useState<ApiError>();
  const [, redraw] = useState({});
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const update = (): void => {
      timer = undefined;
      redraw({});
      load.reload();
    };
    return whileTabIsVisible((signal) =>
      streamTimeline(id, query, trace.length, signal, {
        onConnectionError: setTrouble,
        onEntries(entries) {
          for (const entry of entries) trace.add(entry);
          if (timer === undefined) timer = setTimeout(update, RENDER_INTERVAL_MS);
        },
      }).then(() => signal.aborted || update()),
    );
  }, [trace]);
  return { load, trace, trouble };
}

/** A browser opens six connections to a server at most, so the streams of hidden tabs would starve the one in view. */
function whileTabIsVisible(work: (signal: AbortSignal) => unknown): () => void {
  let current = new AbortController();
  const update = (): void => {
    current.abort();
    current = new AbortController();
    if (!document.hidden) work(current.signal);
  };
  addEventListener('visibilitychange', update);
  update();
  return () => {
    removeEventListener('visibilitychange', update);
    current.abort();
  };
}
