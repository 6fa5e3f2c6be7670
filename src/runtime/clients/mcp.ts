// The entry of the MCP client that is bundled into releases with MCP tools. The worker calls it as it does a handler.
import type { Json } from '../../expr/value.ts';
import type { CallOutcome } from '../calls/context.ts';
import { toCallFailure } from '../calls/failure.ts';
import { McpConnectionPool } from '../tools/mcp/client/pool.ts';
import type { McpClientRequest } from '../tools/mcp/protocol.ts';
import type { HandlerContext } from '../workers/handler-context.ts';

const pool = new McpConnectionPool();

export default function serve(request: McpClientRequest, context: HandlerContext): Promise<CallOutcome> {
  return perform(request, context).then(
    (value) => ({ value }),
    (error) => ({ error: toCallFailure(error) }),
  );
}

function perform(request: McpClientRequest, context: HandlerContext): Promise<Json> {
  if (request === 'close') return pool.close().then(() => null);
  return 'connect' in request ? pool.connect(request.connect, context.signal) : pool.call(request, context);
}
