// The MCP tools with which a client follows and cancels its own runs, and the result that every tool returns. No tool
// can approve or reject a wait.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallToolResult, Tool as McpTool } from '@modelcontextprotocol/server';
import { isObject, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { hasEnded, type Run } from '../../runtime/core/runtime.ts';
import { rebaseRefs } from '../../schema/pointer.ts';
import { ANY, arrayOf, closed, described, object, STRING } from '../schemas/builders.ts';
import { STATUS } from '../schemas/run.ts';
import { DEFAULT_WAIT_SECONDS, type McpContext, mcpClientActor, waitForRun } from './context.ts';

export const GET_RUN = 'tenon_get_run';

/**
 * The schema of a tool's result. A run may last longer than the call, so the result describes the run, and has the
 * run's output as one field.
 */
export function runResultSchema(output?: Schema): JsonObject {
  const { $schema: _, ...outputSchema } = isObject(output)
    ? rebaseRefs('/properties/output', output)
    : (ANY as JsonObject);
  return object({
    id: described(`The run. Give it to ${GET_RUN} while the status is running or waiting.`, STRING),
    status: STATUS,
    'output?': { description: 'There once the run has completed.', ...outputSchema },
    'error?': object({ code: STRING, message: STRING }),
    'waiting?': arrayOf(object({ id: STRING, kind: STRING, step: STRING, 'message?': STRING })),
    'uncertain?': described('Calls that may have had their effect.', arrayOf(object({ step: STRING, tool: STRING }))),
  });
}

/** Converts a run to a tool's result. If the run has not ended, the result also tells the model how to follow it. */
export function runResult(run: Run): CallToolResult {
  const { id, status, output, error, waiting, uncertain } = run;
  const summary = {
    id,
    status,
    ...(status === 'completed' && { output }),
    ...(error && { error }),
    ...(waiting.length > 0 && { waiting }),
    ...(uncertain.length > 0 && { uncertain }),
  };
  return {
    content: [JSON.stringify(summary), ...(hasEnded(status) ? [] : [unfinishedRunHint(run)])].map(textContent),
    structuredContent: summary,
    isError: hasEnded(status) && status !== 'completed',
  };
}

export function textContent(text: string): { type: 'text'; text: string } {
  return { type: 'text', text };
}

function unfinishedRunHint({ id, waiting }: Run): string {
  const decisions = waiting.filter(({ kind }) => kind === 'approval' || kind === 'interrupted').map((wait) => wait.id);
  const approvalHint =
    decisions.length > 0 ? ` A person must approve or reject ${decisions.join(' and ')}; you cannot.` : '';
  return `The run has not ended.${approvalHint} Do not start it again: follow it by calling ${GET_RUN} with the run ${id}.`;
}

interface RunTool {
  tool: McpTool;
  /** The arguments have already been validated against the tool's schema. */
  call(context: McpContext, args: JsonObject, signal: AbortSignal): Promise<CallToolResult>;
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
  async call(context, args, signal) {
    const deadline = Date.now() + Number(args.wait_seconds) * 1000;
    let run = await getOwnRun(context, args);
    const knownWaits = new Set(run.waiting.map(({ id }) => id));
    const hasChanged = (): boolean => hasEnded(run.status) || run.waiting.some(({ id }) => !knownWaits.has(id));
    // `follow` also resumes a run whose sleep is over. That matters over stdio, where no server may be running.
    while (!hasChanged()) {
      run = await context.runtime.follow(run.id, { timeout: POLL_MS }, { actor: mcpClientActor(context) });
      if (hasChanged() || Date.now() >= deadline) break;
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
  async call(context, args) {
    const { id } = await getOwnRun(context, args);
    const run = await waitForRun(context, await context.runtime.cancel(id, mcpClientActor(context)));
    return { ...runResult(run), isError: run.status === 'failed' };
  },
};

export const RUN_TOOLS: Map<string, RunTool> = new Map(
  [getRunTool, cancelRunTool].map((runTool) => [runTool.tool.name, runTool]),
);

async function getOwnRun(context: McpContext, args: JsonObject): Promise<Run> {
  const actor = mcpClientActor(context);
  const run = await context.runtime.get(args.run as string, { actor });
  if (run.actor !== actor.name) throw new Refusal('forbidden', 'That run was not started by this client.');
  return run;
}
