import { text } from 'node:stream/consumers';
import { APICallError } from '@ai-sdk/provider';
import { parseJson } from '../../../expr/json.ts';
import { CallError, networkCause } from '../../calls/failure.ts';
import { send } from '../../network/send.ts';

/**
 * The `fetch` that a provider is given. Node's own gives up after five minutes whatever the model's `timeout` is, and
 * costs more than the rest of a turn. A redirect is not followed, since it would take the key along.
 */
export async function post(url: string, body: string, init: RequestInit | undefined): Promise<Response> {
  const signal = init?.signal ?? undefined;
  const lost = (error: Error): never => {
    if (signal?.aborted) throw signal.reason;
    if (error instanceof CallError) throw error;
    throw new APICallError({ message: networkCause(error).message, url, requestBodyValues: undefined });
  };
  const headers = init?.headers as Record<string, string>;
  const reply = await send(new URL(url), { method: 'POST', headers, body, signal }).catch(lost);
  const answer = await text(reply.body).catch(lost);
  return new Response(answer ? exactBody(answer) : null, {
    ...reply,
    headers: reply.headers as Record<string, string>,
  });
}

/** Some providers give a call's arguments as an object, whose numbers the SDK would round. Those become strings. */
function exactBody(text: string): string {
  try {
    return JSON.stringify(parseJson(text, 'string'));
  } catch {
    // The SDK says what is wrong with it.
    return text;
  }
}
