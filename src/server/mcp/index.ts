import { hash } from 'node:crypto';
import type { CallToolRequest, CallToolResult } from '@modelcontextprotocol/server';
import { version } from '../../../package.json';
import { JsonError } from '../../expr/json.ts';
import type { JsonObject } from '../../expr/value.ts';
import { requireFit } from '../../runtime/admission.ts';
import { IDEMPOTENCY_KEY } from '../../runtime/mcp/errand.ts';
import { whyNotStartable } from '../../runtime/starters.ts';
import { isRefusal, PROBLEMS } from '../problem.ts';
import { actorOf, type Desk, held } from './desk.ts';
import { menuOf, type Offering } from './menu.ts';
import { RUN_TOOLS } from './run-tools.ts';
import { ProtocolError, ProtocolErrorCode, Server } from './sdk.packed.ts';
import { GET_RUN, standingOf, textOf } from './standing.ts';

type Request = CallToolRequest['params'];

const INSTRUCTIONS =
  'Each call starts a durable run. If it comes back running or waiting, it goes on without you: ' +
  `follow it with ${GET_RUN}, and do not call the tool again. Only a person can give an approval.`;

/** An MCP server that offers the active release's workflows and skills. */
export function createMcpServer(desk: Desk): InstanceType<typeof Server> {
  const server = new Server({ name: 'tenon', version }, { capabilities: { tools: {} }, instructions: INSTRUCTIONS });
  const isAllowed = ({ routine }: Offering): boolean => !whyNotStartable(desk.active().plan, routine, desk.person);

  server.setRequestHandler('tools/list', () => ({
    tools: [...[...menuOf(desk.active().plan).values()].filter(isAllowed), ...RUN_TOOLS.values()].map(
      ({ tool }) => tool,
    ),
  }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq: { id, signal } }) => {
    const unreadable = desk.unreadable?.get(id);
    desk.unreadable?.delete(id);
    const entry = RUN_TOOLS.get(params.name) ?? menuOf(desk.active().plan).get(params.name);
    if (!entry || ('routine' in entry && !isAllowed(entry))) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${JSON.stringify(params.name)}.`);
    }
    try {
      if (unreadable) throw unreadable;
      const given = (params.arguments ?? {}) as JsonObject;
      const args = requireFit(entry.tool.inputSchema as JsonObject, given, 'Invalid arguments') as JsonObject;
      const result = await ('routine' in entry ? start(desk, entry, given, params) : entry.call(desk, args, signal));
      desk.confirm?.();
      return result;
    } catch (error) {
      const isTold = isRefusal(error) || error instanceof JsonError;
      if (!isTold && !signal.aborted) desk.log(`The MCP call of ${params.name} failed: ${(error as Error).message}`);
      return { content: [textOf(isTold ? error.message : PROBLEMS.internal.meaning)], isError: true };
    }
  });
  return server;
}

async function start(desk: Desk, offering: Offering, args: JsonObject, { _meta }: Request): Promise<CallToolResult> {
  const { routine, parameters } = offering;
  const actor = actorOf(desk);
  const key = _meta?.[IDEMPOTENCY_KEY];
  const started = await desk.runtime.start({
    kind: routine.kind,
    name: routine.name,
    input: parameters.isWrapped ? args.input : args,
    // A client's keys can name no run of anyone else.
    key: typeof key === 'string' ? `${actor.name}:${hash('sha256', key).slice(0, 32)}` : undefined,
    environment: desk.active().environment ?? undefined,
    actor,
    authority: desk.person,
  });
  const result = standingOf(await held(desk, started));
  if (routine.kind === 'skill' && routine.instructions && !result.isError)
    result.content.push(textOf(routine.instructions));
  return result;
}
