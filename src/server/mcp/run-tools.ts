// The tools with which a client follows and cancels its own runs. None decides a wait.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallToolResult, Tool as McpTool } from '@modelcontextprotocol/server';
import type { JsonObject } from '../../expr/value.ts';
import { Refusal } from '../../runtime/refusal.ts';
import { hasEnded, type Run } from '../../runtime/service.ts';
import { closed, described, object, STRING } from '../schemas/builders.ts';
import { DEFAULT_WAIT_SECONDS, type McpContext, mcpClientActor, waitForRun } from './context.ts';
import { GET_RUN, runResult, runResultSchema } from './standing.ts';

interface RunTool {
  tool: McpTool;
  /** The arguments fit the tool's schema. */
  call(desk: McpContext, args: JsonObject, signal: AbortSignal): Promise<CallToolResult>;
}

const POLL_MS = 250;
const RUN = described('The id that a call gave.', STRING);
const SECONDS = { type: 'number', minimum: 0, maximum: 300, default: DEFAULT_WAIT_SECONDS };

const getRunTool: RunTool = {
  tool: {
    name: GET_RUN,
    description: 'Follow a run that you started. Answers when it ends or waits for something new, or the time is up.',
    inputSchema: closed(object({ run: RUN, 'wait_seconds?': described('0 answers at once.', SECONDS) })),
    outputSchema: runResultSchema(),
    annotations: { readOnlyHint: true },
  } as McpTool,
  async call(desk, args, signal) {
    const deadline = Date.now() + Number(args.wait_seconds) * 1000;
    let run = await getOwnRun(desk, args);
    const known = new Set(run.waiting.map(({ id }) => id));
    const isNews = (): boolean => hasEnded(run.status) || run.waiting.some(({ id }) => !known.has(id));
    // Following also takes up a run whose sleep is over, where no server does.
    while (!isNews()) {
      run = await desk.runtime.follow(run.id, { timeout: POLL_MS }, { actor: mcpClientActor(desk) });
      if (isNews() || Date.now() >= deadline) break;
      await sleep(POLL_MS, undefined, { signal });
    }
    return runResult(run);
  },
};

const cancelRunTool: RunTool = {
  tool: {
    name: 'tenon_cancel_run',
    description: 'Cancel a run that you started. The steps that have an undo are undone.',
    inputSchema: closed(object({ run: RUN })),
    outputSchema: runResultSchema(),
    annotations: { readOnlyHint: false, destructiveHint: false },
  } as McpTool,
  async call(desk, args) {
    const { id } = await getOwnRun(desk, args);
    const run = await waitForRun(desk, await desk.runtime.cancel(id, mcpClientActor(desk)));
    return { ...runResult(run), isError: run.status === 'failed' };
  },
};

export const RUN_TOOLS: Map<string, RunTool> = new Map([getRunTool, cancelRunTool].map((one) => [one.tool.name, one]));

async function getOwnRun(desk: McpContext, args: JsonObject): Promise<Run> {
  const actor = mcpClientActor(desk);
  const run = await desk.runtime.get(args.run as string, { actor });
  if (run.actor !== actor.name) throw new Refusal('forbidden', 'That run was not started by this client.');
  return run;
}
