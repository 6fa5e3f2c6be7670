// Formats a list of runs as a table.
import { pluralize, shortenAddress } from '../../plan/wording.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import type { Run } from '../../runtime/core/runtime.ts';
import { formatCost } from '../../runtime/observe/wording.ts';
import { printJson } from '../program.ts';
import { tableLines } from './table.ts';
import { oneLine, printLines, printMessage } from './terminal.ts';

const HEADER = ['RUN', 'STATUS', 'STARTED', 'RELEASE', 'NAME', ''];

export function printRuns(json: boolean | undefined, runs: Run[], emptyMessage: string): void {
  if (json) printJson(runs);
  else if (runs.length > 0) printLines(tableLines([HEADER, ...runs.map(rowOf)]));
  else printMessage(emptyMessage);
}

function rowOf(run: Run): string[] {
  return [run.id, run.status, `${run.started_at.slice(0, 19)}Z`, shortReleaseId(run.release), run.name, runNotes(run)];
}

function runNotes({ key, status, error, uncertain, tokens, cost, waiting, user, conversation }: Run): string {
  // A wait for a person is shown first, because the other waits may be queued behind it.
  const wait = waiting.find(({ kind }) => kind === 'approval' || kind === 'interrupted') ?? waiting[0];
  const parts = [
    wait && `${wait.kind} ${wait.id} at ${wait.step}`,
    status === 'failed' &&
      error &&
      `${error.code}${error.step ? ` at ${shortenAddress(error.path ?? error.step)}` : ''}`,
    error?.failedUndos?.length && `${pluralize(error.failedUndos.length, 'undo')} failed`,
    uncertain.length > 0 && `${uncertain.length} uncertain`,
    tokens && `${tokens.input + tokens.output} tokens`,
    cost !== undefined && `cost ${formatCost(cost)}`,
    user !== undefined && `user ${JSON.stringify(user)}`,
    // A message's key is a hash, which tells a reader nothing.
    conversation !== undefined
      ? `conversation ${JSON.stringify(conversation)}`
      : key !== null && `key ${JSON.stringify(key)}`,
  ];
  return oneLine(parts.filter(Boolean).join(', '), 120);
}
