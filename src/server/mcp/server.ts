import { hash } from 'node:crypto';
import type { CallToolRequest, CallToolResult } from '@modelcontextprotocol/server';
import { version } from '../../../package.json';
import { JsonError } from '../../expr/json.ts';
import type { JsonObject } from '../../expr/value.ts';
import type { Plan } from '../../plan/plan.ts';
import { whyCannotStart } from '../../runtime/core/authorization.ts';
import { requireSchemaMatch } from '../../runtime/core/validation.ts';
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

/** Creates an MCP server that offers the active release's workflows and skills as tools. */
export function createMcpServer(context: McpContext): InstanceType<typeof Server> {
  const server = new Server({ name: 'tenon', version }, { capabilities: { tools: {} }, instructions: INSTRUCTIONS });
  server.setRequestHandler('tools/list', () => ({
    tools: [...allowedTools(context).values(), ...RUN_TOOLS.values()].map(({ tool }) => tool),
  }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq: { id, signal } }) => {
    const parseError = context.parseErrors?.get(id);
    context.parseErrors?.delete(id);
    const entry = RUN_TOOLS.get(params.name) ?? allowedTools(context, params.name).get(params.name);
    if (!entry) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${JSON.stringify(params.name)}.`);
    }
    try {
      if (parseError) throw parseError;
      const rawArguments = (params.arguments ?? {}) as JsonObject;
      const args = requireSchemaMatch(
        entry.tool.inputSchema as JsonObject,
        rawArguments,
        'Invalid arguments',
      ) as JsonObject;
      const result = await ('routine' in entry
        ? startRoutine(context, entry, rawArguments, params)
        : entry.call(context, args, signal));
      context.requireValidToken?.();
      return result;
    } catch (error) {
      const isForClient = isClientFacingError(error) || error instanceof JsonError;
      if (!isForClient && !signal.aborted)
        context.log(`The MCP call of ${params.name} failed: ${(error as Error).message}`);
      return { content: [textContent(isForClient ? error.message : HTTP_ERRORS.internal.meaning)], isError: true };
    }
  });
  return server;
}

async function startRoutine(
  context: McpContext,
  routineTool: RoutineTool,
  args: JsonObject,
  { _meta }: Request,
): Promise<CallToolResult> {
  const { routine, parameters } = routineTool;
  const actor = mcpClientActor(context);
  const key = _meta?.[IDEMPOTENCY_KEY];
  const started = await context.runtime.start({
    kind: routine.kind,
    name: routine.name,
    input: parameters.isWrapped ? args.input : args,
    // The client's name is part of the run key, so one client's key can never match another client's run.
    key: typeof key === 'string' ? `${actor.name}:${hash('sha256', key).slice(0, 32)}` : undefined,
    environment: context.active().environment ?? undefined,
    actor,
    authority: context.user,
  });
  const result = runResult(await waitForRun(context, started));
  if (routine.kind === 'skill' && routine.instructions && !result.isError)
    result.content.push(textContent(routine.instructions));
  return result;
}

/** The tools that the client may call, or only the named one. Those that only a candidate has are among them. */
function allowedTools({ active, user }: McpContext, name?: string): Map<string, RoutineTool> {
  const { plan, candidatePlan } = active();
  const allowedIn = (one: Plan): [string, RoutineTool][] =>
    [...routineToolsOf(one)].filter(
      ([own, { routine }]) => own === (name ?? own) && !whyCannotStart(one, routine, user),
    );
  const added = candidatePlan ? allowedIn(candidatePlan).filter(([own]) => !routineToolsOf(plan).has(own)) : [];
  return new Map([...allowedIn(plan), ...added]);
}
