import { useEffect, useMemo, useState } from 'preact/hooks';
import { hasEnded, type Run } from '../../runtime/service.ts';
import type { TimelineEntry } from '../../runtime/timeline.ts';
import { type ApiError, apiPath, request } from '../api/client.ts';
import { type LoadState, POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import type { QueryParams } from '../routing.ts';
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

const RECONNECT_DELAY_MS = 1_500;
const TRANSIENT_CODES = ['unreachable', 'stopping', 'internal', 'too-many'];

interface StreamListener {
  onEntries(entries: TimelineEntry[]): void;
  /** With nothing once the stream is open again. */
  onConnectionError(error?: ApiError): void;
}

/** Reads a run's timeline until the run ends, the server refuses, or `signal` aborts. A broken stream is taken up again. */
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
      const { body } = await request(apiPath(['runs', id, 'events'], { ...query, after: String(seen) }), { signal });
      listener.onConnectionError();
      for await (const events of readEventBatches(body as ReadableStream<BufferSource>)) {
        if (signal.aborted) return;
        const entries = events.flatMap((event) =>
          event.startsWith('data: ') ? JSON.parse(event.slice(6, event.indexOf('\n'))) : [],
        );
        seen += entries.length;
        if (entries.length > 0) listener.onEntries(entries);
        if (events.some((event) => event.startsWith('event: end'))) return;
      }
    } catch (error) {
      if (signal.aborted) return;
      listener.onConnectionError(error as ApiError);
      if (!TRANSIENT_CODES.includes((error as ApiError).code)) return;
    }
    await new Promise((resume) => setTimeout(resume, RECONNECT_DELAY_MS));
  }
}

/** The events that have arrived whole. A connection that breaks just ends them. */
async function* readEventBatches(body: ReadableStream<BufferSource>): AsyncGenerator<string[]> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) return;
    const events = (rest + value).split('\n\n');
    rest = events.pop() as string;
    yield events;
  }
}
