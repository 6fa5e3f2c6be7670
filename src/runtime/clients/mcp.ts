import type { Json } from '../../expr/value.ts';
import { Pool } from '../mcp/client/pool.ts';
import type { Errand } from '../mcp/errand.ts';
import type { CallOutcome } from '../tools/call.ts';
import { failureOf } from '../tools/failure.ts';
import type { HandlerContext } from '../tools/handler-context.ts';

const pool = new Pool();

export default function serve(errand: Errand, context: HandlerContext): Promise<CallOutcome> {
  return perform(errand, context).then(
    (value) => ({ value }),
    (error) => ({ error: failureOf(error) }),
  );
}

function perform(errand: Errand, context: HandlerContext): Promise<Json> {
  if (errand === 'close') return pool.close().then(() => null);
  return 'connect' in errand ? pool.connect(errand.connect, context.signal) : pool.call(errand, context);
}
