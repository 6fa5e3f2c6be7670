import { hash } from 'node:crypto';
import type { CallToolRequest, CallToolResult } from '@modelcontextprotocol/server';
import { version } from '../../../package.json';
import { JsonError } from '../../expr/json.ts';
import type { JsonObject } from '../../expr/value.ts';
import { requireFit } from '../../runtime/admission.ts';
import { whyNotStartable } from '../../runtime/starters.ts';
import { IDEMPOTENCY_KEY } from '../../runtime/tools/mcp/protocol.ts';
import { HTTP_ERRORS, isClientFacingError } from '../errors.ts';
import { type McpContext, mcpClientActor, waitForRun } from './context.ts';
import { type RoutineTool, routineToolsOf } from './routine-tools.ts';
import { GET_RUN, RUN_TOOLS, runResult, textContent } from './run-tools.ts';
import { ProtocolError, ProtocolErrorCode, Server } from './sdk.packed.ts';

type Request = CallToolRequest['params'];

const INSTRUCTIONS =
  'Each call starts a durable run. If it comes back running or waiting, it goes on without you: ' +
  `follow it with ${GET_RUN}, and do not call the tool again. Only a person can give an approval.`;

/** An MCP server that offers the active release's workflows and skills. */
export function createMcpServer(desk: McpContext): InstanceType<typeof Server> {
  const server = new Server({ name: 'tenon', version }, { capabilities: { tools: {} }, instructions: INSTRUCTIONS });
  const isAllowed = ({ routine }: RoutineTool): boolean => !whyNotStartable(desk.active().plan, routine, desk.person);

  server.setRequestHandler('tools/list', () => ({
    tools: [...[...routineToolsOf(desk.active().plan).values()].filter(isAllowed), ...RUN_TOOLS.values()].map(
      ({ tool }) => tool,
    ),
  }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq: { id, signal } }) => {
    const unreadable = desk.parseErrors?.get(id);
    desk.parseErrors?.delete(id);
    const entry = RUN_TOOLS.get(params.name) ?? routineToolsOf(desk.active().plan).get(params.name);
    if (!entry || ('routine' in entry && !isAllowed(entry))) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${JSON.stringify(params.name)}.`);
    }
    try {
      if (unreadable) throw unreadable;
      const given = (params.arguments ?? {}) as JsonObject;
      const args = requireFit(entry.tool.inputSchema as JsonObject, given, 'Invalid arguments') as JsonObject;
      const result = await ('routine' in entry
        ? startRoutine(desk, entry, given, params)
        : entry.call(desk, args, signal));
      desk.requireValidToken?.();
      return result;
    } catch (error) {
      const isTold = isClientFacingError(error) || error instanceof JsonError;
      if (!isTold && !signal.aborted) desk.log(`The MCP call of ${params.name} failed: ${(error as Error).message}`);
      return { content: [textContent(isTold ? error.message : HTTP_ERRORS.internal.meaning)], isError: true };
    }
  });
  return server;
}

async function startRoutine(
  desk: McpContext,
  offering: RoutineTool,
  args: JsonObject,
  { _meta }: Request,
): Promise<CallToolResult> {
  const { routine, parameters } = offering;
  const actor = mcpClientActor(desk);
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
  const result = runResult(await waitForRun(desk, started));
  if (routine.kind === 'skill' && routine.instructions && !result.isError)
    result.content.push(textContent(routine.instructions));
  return result;
}
