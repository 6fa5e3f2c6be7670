// Formats one run and its timeline as text, for `runs RUN`.
import type { Failure } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import { showDuration } from '../../plan/duration.ts';
import type { ActionKind } from '../../plan/step.ts';
import type { Run, TimelineEntry } from '../../runtime/core/runtime.ts';
import { describeRetry, describeWait, formatCost, startMessageOf, turnFacts } from '../../runtime/observe/wording.ts';
import type { CommandSession } from '../session.ts';
import { revealHintLines, uncertainCallLines, waitLines } from './run-status.ts';
import { oneLine } from './terminal.ts';

const VALUE_WIDTH = 200;

/**
 * Whether the start of each kind of step gets a line of its own. It gets none where the step's next entry, such as
 * "waits for approval" or its result, already says everything.
 */
const SHOWS_START: Partial<Record<string, boolean>> = {
  call: true,
  agent: true,
  steps: true,
  parallel: true,
  switch: true,
  split: true,
  states: true,
  sleep: true,
  value: false,
  say: false,
  approval: false,
  wait: false,
  check: false,
  return: false,
} satisfies Record<ActionKind, boolean>;

/** Long values are cut short here. `--json` prints them in full. */
export function timelineLines(session: CommandSession, run: Run, timeline: TimelineEntry[]): string[] {
  const header = {
    run: run.id,
    [run.kind]: run.name,
    status: run.status,
    key: run.conversation === undefined ? run.key : null,
    user: run.user ?? null,
    chat: run.conversation === undefined ? null : `conversation ${run.conversation}`,
    started: `${run.started_at} by ${run.actor}`,
    release: run.release,
    commit: run.commit ?? 'none: not built from a clean commit',
    env: run.environment,
    tokens: run.tokens ? `${run.tokens.input} in, ${run.tokens.output} out` : null,
    cost: run.cost === undefined ? null : formatCost(run.cost),
    pruned: run.pruned_at,
  };
  const lines = Object.entries(header).flatMap(([name, text]) =>
    text === null ? [] : name.padEnd(10) + oneLine(text),
  );
  lines.push('');

  const startedAt = new Map<string, number>();
  let day = run.started_at.slice(0, 10);
  for (const entry of timeline) {
    if (!entry.at.startsWith(day)) {
      day = entry.at.slice(0, 10);
      lines.push(day);
    }
    const at = Date.parse(entry.at);
    if (entry.type === 'started') startedAt.set(entry.path, at);
    if (isRedundantStart(entry)) continue;
    const text = describeEntry(entry, formatElapsed(at - (startedAt.get(entry.path) ?? at)));
    // An undo is indented like its step. If it were indented further, it would seem to belong to the step that failed
    // just above it.
    const indent = '  '.repeat(entry.step.endsWith('.undo') ? entry.depth - 1 : entry.depth);
    lines.push(`${entry.at.slice(11, 23)}  ${indent}${entry.path && `${entry.path}: `}${oneLine(text)}`);
  }
  return [...lines, '', ...footerLines(session, run)];
}

/** Whether an entry is the start of a step that needs no line. A retry or a step with a message always gets one. */
function isRedundantStart(entry: TimelineEntry): boolean {
  if (entry.type !== 'started' || entry.attempt > 1) return false;
  return !startMessageOf(entry) && SHOWS_START[entry.kind] === false;
}

/** Words one entry. engine/run-event.ts explains types such as `kept`, `ruled` and `unfit`. */
function describeEntry(entry: TimelineEntry, elapsed: string): string {
  switch (entry.type) {
    case 'began':
      return `began with ${formatValue(entry.input)}`;
    case 'cancelling':
      return `cancelled by ${entry.by}`;
    case 'started': {
      const what = entry.target === undefined ? `started (${entry.kind})` : `calls ${entry.kind} ${entry.target}`;
      const attempt = entry.attempt > 1 ? `, attempt ${entry.attempt},` : '';
      const input = entry.input === undefined ? '' : ` with ${formatValue(entry.input, entry.clipped)}`;
      const note = startMessageOf(entry);
      return `${what}${attempt}${input}${note ? `: ${note}` : ''}`.replace(/,$/, '');
    }
    case 'completed':
      return `completed${elapsed}${entry.result === undefined ? '' : `: ${formatValue(entry.result, entry.clipped)}`}`;
    case 'failed':
      return `failed${elapsed} ${formatFailure(entry.error)}`;
    case 'faulted':
      return `failed ${formatFailure(entry.error)}`;
    case 'retrying':
      return `attempt ${entry.attempt} ${describeRetry(entry)}`;
    case 'recovering':
      return `falls back after ${entry.error.code}`;
    case 'chose':
      return `chose ${entry.arm ?? 'no arm'}`;
    case 'moved':
      return `moves to ${entry.to}, visit ${entry.visit}`;
    case 'skipped':
    case 'stopped':
      return entry.type;
    case 'kept':
      return 'not done again: it keeps the result of an earlier attempt';
    case 'uncertain':
      return `uncertain: the call to ${entry.tool} may have had its effect`;
    case 'replied': {
      const { turn, text, proposals } = entry;
      const proposed = proposals.map(({ name, arguments: given }) => `proposes ${name} ${given}`);
      const replies = [...(text ? [JSON.stringify(text)] : []), ...proposed].map((one) => oneLine(one, VALUE_WIDTH));
      return `turn ${turn} (${turnFacts(entry).join(', ')}): ${replies.join('; ')}`;
    }
    case 'unanswered':
      return `turn ${entry.turn} (${turnFacts(entry).join(', ')}) got no reply`;
    case 'said':
      return `says ${formatValue(entry.text)}`;
    case 'ruled': {
      const verb = { allow: 'allows', approve: 'holds', deny: 'denies' }[entry.decision];
      const by = entry.policy === null ? 'the default' : `policy ${entry.policy}`;
      return `${by} ${verb} the call of ${entry.tool}${entry.reason ? `: ${entry.reason}` : ''}`;
    }
    case 'unfit':
      return `sent back ${entry.name === undefined ? 'the answer' : `the call of ${entry.name}`}: ${entry.problem}`;
    case 'waiting':
      return `${describeWait(entry.wait)} (${entry.wait.id})${entry.wait.message ? `: ${entry.wait.message}` : ''}`;
    case 'decided':
      return `${entry.approved ? 'approved' : 'rejected'} by ${entry.by}${entry.comment ? `: ${entry.comment}` : ''}`;
    case 'ignored':
      return `passed over an earlier ${entry.event} event: ${entry.problem}`;
  }
}

function footerLines(session: CommandSession, run: Run): string[] {
  const lines = uncertainCallLines(run);
  if (run.status === 'completed') return [...lines, `Completed at ${run.ended_at}: ${formatValue(run.output)}`];
  const running = `Running. If its process has died: ${session.commandLine('resume', run.id)}`;
  if (!run.error) return [...lines, run.status === 'waiting' ? 'Waiting.' : running, ...waitLines(session, run)];
  const { code, message } = run.error;
  return [
    ...lines,
    `${run.status === 'failed' ? 'Failed' : 'Cancelled'} at ${run.ended_at} (${code}): ${message}`,
    ...revealHintLines(session, run),
  ];
}

function formatValue(value: Json, clipped?: true): string {
  return oneLine(clipped ? String(value) : JSON.stringify(value), VALUE_WIDTH);
}

function formatFailure({ code, message }: Failure): string {
  return `(${code}): ${oneLine(message, 2 * VALUE_WIDTH)}`;
}

function formatElapsed(milliseconds: number): string {
  if (milliseconds === 0) return '';
  const units = [86_400_000, 3_600_000, 60_000, 1_000];
  const unit = units.find((size) => milliseconds >= 3 * size) ?? 1;
  return ` after ${showDuration(Math.round(milliseconds / unit) * unit)}`;
}
