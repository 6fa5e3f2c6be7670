import { StringDecoder } from 'node:string_decoder';
import { JsonError, parseJson } from '../../expr/json.ts';
import { maxMessageBytes } from '../request.ts';
import type { McpContext } from './context.ts';
import { StdioServerTransport, serveStdio } from './sdk.packed.ts';
import { createMcpServer } from './server.ts';

/** Serves one client on the standard streams, until it leaves or `stop` resolves. */
export async function serveOverStdio(desk: McpContext, stop: Promise<unknown>): Promise<void> {
  const maxBufferSize = maxMessageBytes(desk.active().plan);
  const unreadable = new Map<unknown, JsonError>();
  const check = lineChecker(unreadable);
  // It sees each line before the transport does, and leaves it to the transport to start the flow.
  process.stdin.prependListener('data', check);
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize });
  const handle = serveStdio(() => createMcpServer({ ...desk, parseErrors: unreadable }), {
    transport,
    onerror: ({ message }) => desk.log(message),
  });
  const { onclose } = transport;
  const left = new Promise<void>((resolve) => {
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
  });
  await Promise.race([left, stop]);
  process.stdin.off('data', check).pause();
  await handle.close();
}

/** Reads the messages as they were written, since the SDK's own reading rounds numbers. */
function lineChecker(unreadable: Map<unknown, JsonError>): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  let begun = '';
  return (chunk) => {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = begun + lines[0];
    begun = lines.pop() as string;
    for (const line of lines) {
      try {
        parseJson(line.trim(), 'refuse');
      } catch (error) {
        if (!(error instanceof JsonError) || error.reason === 'syntax') continue;
        const { id, method } = JSON.parse(line.trim());
        if (method === 'tools/call') unreadable.set(id, error);
      }
    }
  };
}
