import type { Json } from '../../../expr/value.ts';
import { hasStructuredOutput, type Tool } from '../../../plan/definition.ts';
import { type CallCallback, type CallContext, type CallHandle, startDeadline } from '../../calls/context.ts';
import { CallError, isRefusal, sizeLimitError, timeoutFailure, toCallFailure } from '../../calls/failure.ts';
import type { Reply } from '../../network/send.ts';
import type { PreparedCall, ToolCaller } from '../caller.ts';
import { decodeText, excerpt, readJsonReply } from '../caller.ts';
import { buildRequest, type HttpRequest } from './request.ts';
import { connectionFailure, sendRequest, showRequest } from './send.ts';

/** Calls tools with `http`: sends the request, and turns the response into the tool's output or an error. */
export class HttpCaller implements ToolCaller {
  private readonly context: CallContext;
  private readonly open = new Set<AbortController>();

  constructor(context: CallContext) {
    this.context = context;
  }

  call(call: PreparedCall, done: CallCallback): CallHandle {
    const request = buildRequest(call, this.context);
    const controller = new AbortController();
    const finish: CallCallback = (outcome) => {
      clearTimeout(deadline);
      this.open.delete(controller);
      done(controller.signal.aborted ? { error: timeoutFailure(call.tool.name, call.tool.timeout) } : outcome);
    };
    const deadline = startDeadline(call.tool.timeout, () => controller.abort());
    this.open.add(controller);
    this.exchange(call.tool, request, controller.signal).then(
      (value) => finish({ value }),
      (error) => finish({ error: toCallFailure(error) }),
    );
    return { abort: () => controller.abort() };
  }

  close(): void {
    for (const controller of this.open) controller.abort();
  }

  private async exchange(tool: Tool, request: HttpRequest, signal: AbortSignal): Promise<Json> {
    const what = `The reply to ${tool.name}`;
    const { scrubber } = this.context.environment;
    const { response, isRedirected } = await sendRequest(request, scrubber, signal);
    const { status } = response;
    const type = response.headers['content-type'] ?? '';
    const reading = this.readBytes(request, response, what).then((bytes) =>
      decodeText(what, bytes, /charset="?([\w-]+)/i.exec(type)?.[1]),
    );
    const read = (text: string): Json => {
      const isLabelledJson = /^[^;]*[/+]json\s*(;|$)/i.test(type);
      const looksLikeJson = (type === '' || hasStructuredOutput(tool)) && /^\s*[[{]/.test(text);
      return isLabelledJson || looksLikeJson ? readJsonReply(what, text, scrubber) : text || null;
    };
    if (status < 400) return reading.then(read);

    // The status is the error, even if its body cannot be read.
    const text = await reading.catch(() => '');
    const data = await reading.then(read).catch(() => text || null);
    const message = `${showRequest(request)} gave status ${status}${text ? `: ${excerpt(text, scrubber)}` : '.'}`;
    // A server that redirects may have acted first, whatever the status of the next request is.
    throw new CallError(`http_${status}`, message, { data, uncertain: isRedirected || !isRefusal(response) });
  }

  private async readBytes(request: HttpRequest, response: Reply, what: string): Promise<Buffer> {
    const { valueBytes } = this.context.limits;
    const chunks: Uint8Array[] = [];
    let size = 0;
    try {
      for await (const chunk of response.body) {
        size += chunk.length;
        if (size > valueBytes) break;
        chunks.push(chunk);
      }
    } catch (error) {
      throw connectionFailure(request, error as Error, true);
    }
    if (size > valueBytes) throw sizeLimitError(what, valueBytes);
    return Buffer.concat(chunks);
  }
}
