import { StringDecoder } from 'node:string_decoder';
import { JsonError, parseJson } from '../../expr/json.ts';
import { maxMessageBytes } from '../request.ts';
import type { McpContext } from './context.ts';
import { StdioServerTransport, serveStdio } from './sdk.packed.ts';
import { createMcpServer } from './server.ts';

/** Serves one MCP client on standard input and output, until the client disconnects or `stop` resolves. */
export async function serveOverStdio(context: McpContext, stop: Promise<unknown>): Promise<void> {
  const maxBufferSize = maxMessageBytes(context.active().plan);
  const parseErrors = new Map<unknown, JsonError>();
  const check = lineChecker(parseErrors);
  // This listener sees each line before the transport does. It does not start the stream flowing; the transport does.
  process.stdin.prependListener('data', check);
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize });
  const handle = serveStdio(() => createMcpServer({ ...context, parseErrors }), {
    transport,
    onerror: ({ message }) => context.log(message),
  });
  const { onclose } = transport;
  const disconnected = new Promise<void>((resolve) => {
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
  });
  await Promise.race([disconnected, stop]);
  process.stdin.off('data', check).pause();
  await handle.close();
}

/**
 * Parses each message a second time, strictly, because the SDK's parser silently rounds large numbers. Tool calls that
 * fail are recorded in `parseErrors`.
 */
function lineChecker(parseErrors: Map<unknown, JsonError>): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  let partialLine = '';
  return (chunk) => {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop() as string;
    for (const line of lines) {
      try {
        parseJson(line.trim(), 'refuse');
      } catch (error) {
        if (!(error instanceof JsonError) || error.reason === 'syntax') continue;
        const { id, method } = JSON.parse(line.trim());
        if (method === 'tools/call') parseErrors.set(id, error);
      }
    }
  };
}
