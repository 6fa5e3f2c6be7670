// Prints how a run ended or what it waits for, with the commands that the user can type next.
import { type Failure, failedStepOf } from '../../engine/outcome.ts';
import { MASKED } from '../../plan/mask.ts';
import { shortenAddress } from '../../plan/wording.ts';
import { hasEnded, type Run, type Wait } from '../../runtime/core/runtime.ts';
import { describeWait, formatCost } from '../../runtime/observe/wording.ts';
import { printJson } from '../program.ts';
import type { CommandSession } from '../session.ts';
import { printLines, printMessage } from './terminal.ts';

const MAX_WAITS = 20;

/** The exit code is 0 for a completed run, 1 for a failed or cancelled one, and 3 for one that has not ended. */
export function exitCodeOfRun({ status }: Run): number {
  if (!hasEnded(status)) return 3;
  return status === 'completed' ? 0 : 1;
}

/** The exit code for several runs is 1 if any failed, else 3 if any has not ended, else 0. */
export function worstExitCode(codes: number[]): number {
  return [1, 3].find((code) => codes.includes(code)) ?? 0;
}

/** Prints the status of a run, and returns the exit code. */
export function reportRun(session: CommandSession, run: Run, exitCode = exitCodeOfRun): number {
  const title = `Run ${run.id} of ${run.name}`;
  if (session.json) printJson(run);
  else if (run.status === 'completed' && run.pruned_at) printMessage(`${title} completed, and its output was pruned.`);
  else if (run.status === 'completed') {
    printMessage(`${title} completed.`);
    printLines([JSON.stringify(run.output, null, 2)]);
  } else if (run.error) printMessage(describeFailure(session, run, run.error));
  else printLines([`${title} is ${run.status}.`, ...waitLines(session, run)]);
  if (!session.json && hasEnded(run.status)) for (const line of uncertainCallLines(run)) printMessage(line);
  if (!session.json && run.cost !== undefined)
    printMessage(`Cost${hasEnded(run.status) ? '' : ' so far'}: ${formatCost(run.cost)}`);
  return exitCode(run);
}

/** Says why a run failed or that it was cancelled, and where to read more. */
export function describeFailure(session: CommandSession, run: Run, error: Failure): string {
  const step = failedStepOf(error);
  const outcome =
    run.status === 'failed'
      ? `failed${step ? ` at step ${shortenAddress(step)}` : ''} (${error.code})`
      : 'was cancelled';
  const hint = revealHintLines(session, run)[0] ?? `For its timeline: ${session.commandLine('runs', run.id)}`;
  return `Run ${run.id} of ${run.name} ${outcome}: ${error.message}\n${hint}`;
}

/** If the run's error message is masked, tells the user how to read it. */
export function revealHintLines({ commandLine }: CommandSession, { id, error }: Run): string[] {
  if (error?.message !== MASKED) return [];
  return [`The message may quote sensitive data. To read it: ${commandLine('runs', id, '--reveal')}`];
}

export function uncertainCallLines({ uncertain }: Run): string[] {
  const calls = uncertain.slice(0, MAX_WAITS).map(({ tool, path }) => `${tool} at ${path}`);
  if (uncertain.length > MAX_WAITS) calls.push(`and ${uncertain.length - MAX_WAITS} more`);
  return calls.length > 0 ? [`These calls may or may not have had their effect: ${calls.join(', ')}.`] : [];
}

/** Lists what the run waits for, each with the commands that would end the wait. */
export function waitLines(session: CommandSession, { id, waiting }: Run): string[] {
  const lines = waiting.slice(0, MAX_WAITS).flatMap((wait) => {
    const details = [...waitDetails(wait), ...suggestedCommands(session, id, wait)];
    return [`  ${wait.path}: ${describeWait(wait)}`, ...details.map((line) => `    ${line}`)];
  });
  if (waiting.length > MAX_WAITS) lines.push(`  and ${waiting.length - MAX_WAITS} more, which --json lists`);
  return lines;
}

/** Nothing here is shortened, because the user approves exactly what is shown. */
function waitDetails({ message, input, form, deadline }: Wait): string[] {
  return [
    ...(message?.trimEnd().split(/\r?\n/) ?? []).map((line) => `> ${line}`),
    ...(input === undefined ? [] : [`input: ${JSON.stringify(input)}`]),
    ...(form === undefined ? [] : [`form, for --data: ${JSON.stringify(form)}`]),
    ...(deadline === undefined ? [] : [`times out: ${deadline}`]),
  ];
}

function suggestedCommands({ commandLine, remote }: CommandSession, run: string, wait: Wait): string[] {
  if (wait.kind === 'event') {
    // A masked key is not suggested. An event sent with it would match no wait, and the run would keep waiting.
    return (wait.events ?? []).map(({ event, key }) =>
      key === MASKED || key.includes('[secret ')
        ? `with the real key in place of KEY: ${commandLine('send', event, 'KEY')}`
        : commandLine('send', event, key),
    );
  }
  if (wait.kind === 'sleep') return remote ? [] : [`then: ${commandLine('resume', run)}`];
  return wait.kind === 'lock' ? [] : [commandLine('approve', wait.id), commandLine('reject', wait.id)];
}
