// Where a run stands, as a tool's result. A run may outlast the call, so its output comes inside this.
import type { CallToolResult } from '@modelcontextprotocol/server';
import { isObject, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { hasEnded, type Run } from '../../runtime/service.ts';
import { movedTo } from '../../schema/pointer.ts';
import { ANY, arrayOf, described, object, STRING } from '../schemas/builders.ts';
import { STATUS } from '../schemas/run.ts';

export const GET_RUN = 'tenon_get_run';

export function runResultSchema(output?: Schema): JsonObject {
  const { $schema: _, ...own } = isObject(output) ? movedTo('/properties/output', output) : (ANY as JsonObject);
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
