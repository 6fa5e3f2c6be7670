// Formats statistics and waits as text, for both the command line and the console.

import type { TokenUsage } from '../../engine/agent/messages.ts';
import { groupBy } from '../../plan/collections.ts';
import { showDuration } from '../../plan/duration.ts';
import { CHAT_TURN_ID } from '../../plan/step.ts';
import { listFirstFew } from '../../plan/wording.ts';
import { shortReleaseId } from '../core/releases/deployment.ts';
import type { Wait } from '../core/runtime.ts';
import type { StepStats } from './stats/types.ts';

const UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1_000 });

export const TIME_LABELS = {
  elapsed: 'start to end',
  working: 'working',
  people: 'waiting for people',
  other: 'waiting otherwise',
};

export const totalTokens = ({ input, output }: TokenUsage): number => input + output;

/** Shows a cost to the hundredth, or to three digits if it is small. Prices name no currency, so it has none. */
export function formatCost(cost: number): string {
  const digits = cost > 0 && cost < 1 ? Math.min(12, 2 - Math.floor(Math.log10(cost))) : 2;
  return cost.toFixed(digits).replace(/(\.\d\d\d*?)0+$/, '$1');
}

/** Says which model took a turn, and what the turn used. */
export function turnFacts(turn: { model: string; tokens?: TokenUsage; cost?: number }): string[] {
  const { model, tokens, cost } = turn;
  const cached = tokens?.cached ? ` (${tokens.cached} cached)` : '';
  return [
    model,
    ...(tokens ? [`${tokens.input} tokens in${cached}, ${tokens.output} out`] : []),
    ...(cost === undefined ? [] : [`cost ${formatCost(cost)}`]),
  ];
}

const MAX_LISTED_RELEASES = 2;

export function formatPercent(part: number, whole: number): string {
  return whole > 0 ? `${Number(((100 * part) / whole).toPrecision(3))}%` : '-';
}

export function formatElapsed(milliseconds: number | null): string {
  if (milliseconds === null) return '-';
  const [unit, size] = UNITS.find(([, each]) => milliseconds >= each) ?? ['ms', 1];
  return `${Number((milliseconds / size).toPrecision(3))}${unit}`;
}

/** Returns the message to show as a step starts. A check's message describes its failure, so it is not shown. */
export function startMessageOf({ kind, message }: { kind: string; message?: string }): string | undefined {
  return kind === 'check' ? undefined : message;
}

/** Says when the next attempt follows, and which model it asks if there is a choice. */
export function describeRetry({ delay, model }: { delay: number; model?: string }): string {
  return `follows${delay > 0 ? ` in ${showDuration(Math.round(delay))}` : ''}${model ? `, with the model ${model}` : ''}`;
}

export function describeWait({ kind, step, approvers, events = [], until, lock, holder, tool }: Wait): string {
  switch (kind) {
    case 'approval':
      return approvers ? `waits for approval by ${approvers.join(' or ')}` : 'waits for approval';
    case 'interrupted':
      return `waits for a decision on an interrupted call to ${tool}`;
    case 'event':
      return `waits for ${events.map(({ event, key }) => `${event} with key ${JSON.stringify(key)}`).join(' or ')}`;
    case 'sleep':
      return `sleeps until ${until}`;
    case 'lock':
      if (step === CHAT_TURN_ID)
        return `waits for its turn in the conversation${holder ? `, after run ${holder}` : ''}`;
      return `waits for the lock ${JSON.stringify(lock)}${holder ? `, held by run ${holder}` : ''}`;
  }
}

export const stepActionLabel = ({ kind, target }: StepStats): string => (target === null ? kind : `${kind} ${target}`);

/** Labels each step that shares its name with another row with the releases that tell the rows apart. */
export function releaseLabels(steps: StepStats[]): Map<StepStats, string> {
  const sameNamed = [...groupBy(steps, ({ step }) => step).values()].filter((rows) => rows.length > 1).flat();
  return new Map(
    sameNamed.map((row) => [row, `on ${listFirstFew(row.releases.map(shortReleaseId), MAX_LISTED_RELEASES)}`]),
  );
}
