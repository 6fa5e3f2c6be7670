import type { TimelineEntry } from '../../runtime/timeline.ts';
import type { QueryParams } from '../routing.ts';
import { type ApiError, apiPath, request } from './client.ts';

const RECONNECT_DELAY_MS = 1_500;
const TRANSIENT_CODES = ['unreachable', 'stopping', 'internal', 'too-many'];

interface StreamListener {
  onEntries(entries: TimelineEntry[]): void;
  /** With nothing once the stream is open again. */
  onConnectionError(error?: ApiError): void;
}

/** Reads a run's timeline until the run ends, the server refuses, or `signal` aborts. A broken stream is taken up again. */
export async function streamTimeline(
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
