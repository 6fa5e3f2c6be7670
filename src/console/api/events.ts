// Reads the server's event streams. `EventSource` would not do, because it cannot send a token in a header.
import { createParser, type EventSourceMessage } from 'eventsource-parser';

/** Yields the complete server-sent events in each chunk. If the connection breaks, the iteration just ends. */
export async function* readEventBatches({ body }: Response): AsyncGenerator<EventSourceMessage[]> {
  const reader = (body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) return;
    parser.feed(value);
    yield events.splice(0);
  }
}

/** Parses the events that have no name and hold a JSON object. */
export function objectsOf<T>(events: EventSourceMessage[]): T[] {
  return events.flatMap(({ event, data }) => (!event && data.startsWith('{') ? JSON.parse(data) : []));
}
