import { placeOf } from '../../engine/outcome.ts';
import { MASKED } from '../../plan/mask.ts';
import { briefAddress } from '../../plan/wording.ts';
import { hasEnded, type Run, type Wait } from '../../runtime/service.ts';
import { describeWait } from '../../runtime/wording.ts';
import { printJson } from '../program.ts';
import type { Session } from '../session.ts';
import { print, say } from './terminal.ts';

const MOST_WAITS = 20;

export function exitCodeOf({ status }: Run): number {
  if (!hasEnded(status)) return 3;
  return status === 'completed' ? 0 : 1;
}

/** Prints where a run stands, and gives the exit code. */
export function reportRun(session: Session, run: Run, exitCode = exitCodeOf): number {
  const title = `Run ${run.id} of ${run.name}`;
  if (session.json) printJson(run);
  else if (run.status === 'completed' && run.pruned_at) say(`${title} completed, and its output was pruned.`);
  else if (run.status === 'completed') {
    say(`${title} completed.`);
    print([JSON.stringify(run.output, null, 2)]);
  } else if (run.error) {
    const { code, message } = run.error;
    const step = placeOf(run.error);
    const what =
      run.status === 'failed' ? `failed${step ? ` at step ${briefAddress(step)}` : ''} (${code})` : 'was cancelled';
    const next = revealLines(session, run)[0] ?? `For its timeline: ${session.commandLine('runs', run.id)}`;
    say(`${title} ${what}: ${message}\n${next}`);
  } else print([`${title} is ${run.status}.`, ...waitLines(session, run)]);
  if (!session.json && hasEnded(run.status)) for (const line of uncertainLines(run)) say(line);
  return exitCode(run);
}

export function revealLines({ commandLine }: Session, { id, error }: Run): string[] {
  if (error?.message !== MASKED) return [];
  return [`The message may quote sensitive data. To read it: ${commandLine('runs', id, '--reveal')}`];
}

export function uncertainLines({ uncertain }: Run): string[] {
  const calls = uncertain.slice(0, MOST_WAITS).map(({ tool, path }) => `${tool} at ${path}`);
  if (uncertain.length > MOST_WAITS) calls.push(`and ${uncertain.length - MOST_WAITS} more`);
  return calls.length > 0 ? [`These calls may or may not have had their effect: ${calls.join(', ')}.`] : [];
}

/** What the run waits for, and what to type about it. */
export function waitLines(session: Session, { id, waiting }: Run): string[] {
  const lines = waiting.slice(0, MOST_WAITS).flatMap((wait) => {
    const rest = [...particulars(wait), ...nextMoves(session, id, wait)];
    return [`  ${wait.path}: ${describeWait(wait)}`, ...rest.map((line) => `    ${line}`)];
  });
  if (waiting.length > MOST_WAITS) lines.push(`  and ${waiting.length - MOST_WAITS} more, which --json lists`);
  return lines;
}

/** In full: a decision covers exactly what was shown. */
function particulars({ message, input, form, deadline }: Wait): string[] {
  return [
    ...(message?.trimEnd().split(/\r?\n/) ?? []).map((line) => `> ${line}`),
    ...(input === undefined ? [] : [`input: ${JSON.stringify(input)}`]),
    ...(form === undefined ? [] : [`form, for --data: ${JSON.stringify(form)}`]),
    ...(deadline === undefined ? [] : [`times out: ${deadline}`]),
  ];
}

function nextMoves({ commandLine, remote }: Session, run: string, wait: Wait): string[] {
  if (wait.kind === 'event') {
    // An event under a masked key would reach no wait, and the run would go on waiting.
    return (wait.events ?? []).map(({ event, key }) =>
      key === MASKED || key.includes('[secret ')
        ? `with the real key in place of KEY: ${commandLine('send', event, 'KEY')}`
        : commandLine('send', event, key),
    );
  }
  if (wait.kind === 'sleep') return remote ? [] : [`then: ${commandLine('resume', run)}`];
  return wait.kind === 'lock' ? [] : [commandLine('approve', wait.id), commandLine('reject', wait.id)];
}
