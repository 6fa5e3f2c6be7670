import type { Json } from '../../expr/value.ts';
import type { CallOutcome } from '../calls/context.ts';
import { toCallFailure } from '../calls/failure.ts';
import { McpConnectionPool } from '../tools/mcp/client/pool.ts';
import type { McpClientRequest } from '../tools/mcp/protocol.ts';
import type { HandlerContext } from '../workers/handler-context.ts';

const pool = new McpConnectionPool();

export default function serve(errand: McpClientRequest, context: HandlerContext): Promise<CallOutcome> {
  return perform(errand, context).then(
    (value) => ({ value }),
    (error) => ({ error: toCallFailure(error) }),
  );
}

function perform(errand: McpClientRequest, context: HandlerContext): Promise<Json> {
  if (errand === 'close') return pool.close().then(() => null);
  return 'connect' in errand ? pool.connect(errand.connect, context.signal) : pool.call(errand, context);
}
