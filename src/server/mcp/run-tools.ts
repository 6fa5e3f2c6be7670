// The tools with which a client follows and cancels its own runs. None decides a wait.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallToolResult, Tool as McpTool } from '@modelcontextprotocol/server';
import { isObject, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { Refusal } from '../../runtime/refusal.ts';
import { hasEnded, type Run } from '../../runtime/service.ts';
import { rebaseRefs } from '../../schema/pointer.ts';
import { ANY, arrayOf, closed, described, object, STRING } from '../schemas/builders.ts';
import { STATUS } from '../schemas/run.ts';
import { DEFAULT_WAIT_SECONDS, type McpContext, mcpClientActor, waitForRun } from './context.ts';

export const GET_RUN = 'tenon_get_run';

export function runResultSchema(output?: Schema): JsonObject {
  const { $schema: _, ...own } = isObject(output) ? rebaseRefs('/properties/output', output) : (ANY as JsonObject);
  return object({
    id: described(`The run. Give it to ${GET_RUN} while the status is running or waiting.`, STRING),
    status: STATUS,
    'output?': { description: 'There once the run has completed.', ...own },
    'error?': object({ code: STRING, message: STRING }),
    'waiting?': arrayOf(object({ id: STRING, kind: STRING, step: STRING, 'message?': STRING })),
    'uncertain?': described('Calls that may have had their effect.', arrayOf(object({ step: STRING, tool: STRING }))),
  });
}

export function runResult(run: Run): CallToolResult {
  const { id, status, output, error, waiting, uncertain } = run;
  const standing = {
    id,
    status,
    ...(status === 'completed' && { output }),
    ...(error && { error }),
    ...(waiting.length > 0 && { waiting }),
    ...(uncertain.length > 0 && { uncertain }),
  };
  return {
    content: [JSON.stringify(standing), ...(hasEnded(status) ? [] : [unfinishedRunHint(run)])].map(textContent),
    structuredContent: standing,
    isError: hasEnded(status) && status !== 'completed',
  };
}

export function textContent(text: string): { type: 'text'; text: string } {
  return { type: 'text', text };
}

function unfinishedRunHint({ id, waiting }: Run): string {
  const decisions = waiting.filter(({ kind }) => kind === 'approval' || kind === 'interrupted').map((wait) => wait.id);
  const cause = decisions.length > 0 ? ` A person must approve or reject ${decisions.join(' and ')}; you cannot.` : '';
  return `The run has not ended.${cause} Do not start it again: follow it by calling ${GET_RUN} with the run ${id}.`;
}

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
