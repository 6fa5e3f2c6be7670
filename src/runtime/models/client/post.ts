// Posts a request to a model, and passes its reply to a reader: event by event, or as one JSON body.
import { createParser } from 'eventsource-parser';
import { parseJson } from '../../../expr/json.ts';
import { isObject, type Json } from '../../../expr/value.ts';
import { startDeadline } from '../../calls/context.ts';
import { CallError, networkCause } from '../../calls/failure.ts';
import { type Reply as HttpReply, send } from '../../network/send.ts';
import { brokenReply, errorIn, ProviderError, TransportError } from './failure.ts';
import type { ReplyReader } from './format.ts';

export interface Post {
  url: URL;
  headers: Record<string, string>;
  body: string;
  idleTimeout: number;
  signal: AbortSignal;
}

/** The longest replies take about a quarter of this, since every token comes in an event of its own. */
const MAX_CHARACTERS = 2 ** 27;

/** Resolves when the reply has ended. A redirect is not followed, since it would take the key along. */
export function post({ url, headers, body, idleTimeout, signal }: Post, reader: ReplyReader): Promise<void> {
  return new Promise((resolve, reject) => {
    const controller = new AbortController();
    const timer = startDeadline(idleTimeout, () => fail(new TransportError('silence')));

    function fail(error: unknown): void {
      clearTimeout(timer);
      reject(error);
      controller.abort(error);
    }
    function lose(error: Error): void {
      const { message, isBeforeSending } = networkCause(error);
      fail(error instanceof CallError ? error : new TransportError(isBeforeSending ? 'unreachable' : 'lost', message));
    }
    function read(response: HttpReply): void {
      timer.refresh();
      const decoder = new BodyDecoder(response, reader);
      const content = response.body.setEncoding('utf8').on('error', lose);
      content.on('data', (chunk: string) => {
        // What follows the last event is read only so that the connection can be used again.
        if (reader.hasEnded || controller.signal.aborted) return;
        timer.refresh();
        try {
          decoder.add(chunk);
          if (reader.hasEnded) resolve();
        } catch (error) {
          fail(error);
        }
      });
      content.on('end', () => {
        clearTimeout(timer);
        try {
          if (!reader.hasEnded) decoder.end();
          resolve();
        } catch (error) {
          reject(error);
        }
      });
    }

    signal.addEventListener('abort', () => fail(signal.reason));
    send(url, { method: 'POST', headers, body, signal: controller.signal, isRepeatable: true }).then(read, lose);
  });
}

/** Tells a stream from a JSON body by its first character, since servers label both wrongly. */
class BodyDecoder {
  readonly #response: HttpReply;
  readonly #reader: ReplyReader;
  readonly #isSuccess: boolean;
  #parser: ReturnType<typeof createParser> | undefined;
  #isJson = false;
  /** All that has arrived, until the first event. */
  #text = '';
  #size = 0;
  #hadEvent = false;

  constructor(response: HttpReply, reader: ReplyReader) {
    this.#response = response;
    this.#reader = reader;
    this.#isSuccess = response.status < 300;
  }

  add(chunk: string): void {
    this.#size += chunk.length;
    if (this.#size > MAX_CHARACTERS) throw new TransportError('too large');
    if (!this.#hadEvent) this.#text += chunk;
    if (this.#parser) this.#parser.feed(chunk);
    else if (this.#isSuccess && !this.#isJson) this.#start();
  }

  end(): void {
    // Some servers leave out the empty line after their last event.
    this.#parser?.feed('\n\n');
    if (this.#hadEvent) return;
    const body = parsed(this.#text);
    const parts = [body].flat();
    this.#reader.hasBegun = false;
    if (this.#isSuccess && !parts.some(errorIn)) {
      if (parts.length > 0 && parts.every((part) => isObject(part) && this.#reader.readBody(part))) return;
      const isStream = this.#response.headers['content-type']?.includes('event-stream');
      if (body === undefined && (isStream || this.#isJson || this.#text.trim() === '')) throw brokenReply(undefined);
    }
    throw new ProviderError(this.#response, parts.find(errorIn) ?? body ?? this.#text);
  }

  #start(): void {
    const first = this.#text.trimStart().charAt(0);
    if (first === '') return;
    this.#isJson = first === '{' || first === '[';
    if (this.#isJson) {
      this.#reader.hasBegun = true;
      return;
    }
    this.#parser = createParser({
      onEvent: ({ data, event }) => this.#readEvent(data, event),
      // llama.cpp has sent errors in a field of this name.
      onError: ({ field, value }) => field === 'error' && this.#readEvent(value ?? '', field),
    });
    this.#parser.feed(this.#text.trimStart());
  }

  #readEvent(data: string, name: string | undefined): void {
    const reader = this.#reader;
    if (reader.hasEnded || data === '') return;
    this.#hadEvent = true;
    if (data === '[DONE]') {
      reader.hasEnded = true;
      return;
    }
    const event = parsed(data);
    if (name === 'error' || errorIn(event)) throw new ProviderError(this.#response, event ?? data, 'is error');
    if (isObject(event)) {
      reader.hasBegun = true;
      reader.readEvent(event);
    } else if (name !== 'ping') throw brokenReply('one of its events is not JSON');
  }
}

const OBJECT_ARGUMENTS = /"(?:args|arguments|input)"\s*:\s*\{/;

/** Some providers give a call's arguments as an object. A number in it that would be rounded becomes a string. */
function parsed(text: string): Json | undefined {
  try {
    return OBJECT_ARGUMENTS.test(text) || text.startsWith('\uFEFF') ? parseJson(text, 'string') : JSON.parse(text);
  } catch {
    return undefined;
  }
}
