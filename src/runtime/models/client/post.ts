import { request as http } from 'node:http';
import { request as https } from 'node:https';
import { APICallError } from '@ai-sdk/provider';
import { parseJson } from '../../../expr/json.ts';
import { networkCause } from '../../calls/failure.ts';

/**
 * The `fetch` that a provider is given. Node's own gives up after five minutes whatever the model's `timeout` is, and
 * costs more than the rest of a turn. A redirect is not followed, since it would take the key along.
 */
export function post(url: string, body: string, init: RequestInit | undefined): Promise<Response> {
  const signal = init?.signal ?? undefined;
  const options = { method: 'POST', headers: init?.headers as Record<string, string>, signal };
  return new Promise((resolve, reject) => {
    const lost = (error: Error): void => {
      const { message } = networkCause(error);
      reject(signal?.aborted ? signal.reason : new APICallError({ message, url, requestBodyValues: undefined }));
    };
    const request = (/^https:/i.test(url) ? https : http)(url, options, (reply) => {
      const chunks: Buffer[] = [];
      reply.on('data', (chunk) => chunks.push(chunk)).on('error', lost);
      reply.on('end', () => {
        const { statusCode: status, statusMessage: statusText } = reply;
        const headers = reply.headers as Record<string, string>;
        try {
          resolve(
            new Response(chunks.length > 0 ? exactBody(Buffer.concat(chunks).toString()) : null, {
              status,
              statusText,
              headers,
            }),
          );
        } catch (error) {
          reject(error);
        }
      });
    });
    request.on('error', lost).end(body);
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
