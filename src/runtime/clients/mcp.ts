import { Pool } from '../mcp/client/pool.ts';
import type { Errand } from '../mcp/errand.ts';
import type { CallOutcome } from '../tools/call.ts';
import { failureOf } from '../tools/failure.ts';
import type { HandlerContext } from '../tools/handler-context.ts';

const pool = new Pool();

export default function serve(errand: Errand, context: HandlerContext): Promise<CallOutcome> {
  const work = errand === 'close' ? pool.close().then(() => null) : pool.call(errand, context);
  return work.then(
    (value) => ({ value }),
    (error) => ({ error: failureOf(error) }),
  );
}
