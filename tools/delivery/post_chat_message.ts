import type { Handler } from '../../tenon.d.ts';
import { ToolError } from '../tool-error.ts';
import { idOf } from './write-once.ts';

const postChatMessage: Handler<'post_chat_message'> = async ({ text }, { secrets, signal, idempotencyKey }) => {
  const response = await fetch(secrets.CHAT_WEBHOOK_URL, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': idOf(idempotencyKey) },
    body: JSON.stringify({ text: escapeMarkup(text), mrkdwn: false }),
    // The message goes to the configured address and to no other.
    redirect: 'manual',
    signal,
  }).catch((error) => {
    const hasNoConnection = ['connect', 'getaddrinfo'].includes(error.cause?.syscall);
    throw hasNoConnection ? Object.assign(error, { uncertain: false }) : error;
  });
  await response.body?.cancel();
  if (response.ok) return { channel: 'chat' };
  const { status, headers } = response;
  const isRefused = (status >= 400 && status < 500) || (status === 503 && headers.has('retry-after'));
  throw new ToolError(`http_${status}`, `The chat webhook answered ${status}.`, { uncertain: !isRefused });
};
export default postChatMessage;

/** Keeps `<!channel>` from calling everyone. */
function escapeMarkup(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
