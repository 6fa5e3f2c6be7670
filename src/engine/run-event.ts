import type { Json, Value } from '../expr/value.ts';
import type { Ref } from '../plan/reference.ts';
import type { Decision } from '../plan/settings.ts';
import type { Step } from '../plan/step.ts';
import type { TokenUsage } from './agent/messages.ts';
import type { Failure } from './outcome.ts';

/** One execution of a step. */
export interface StepSite {
  /** The workflow or skill that the step is written in. */
  definition: Ref;
  step: Step;
  /** The step, through the calls that lead to it: `invite`, `invite.fallback`, `current/rate`. */
  address: string;
  /** The address with each item `[2]`, round `#2` and visit `@2` on the way. Attempts share a path. */
  path: string;
  /** How many steps it is inside of. */
  depth: number;
}

/** What happened, for timelines, statistics and coverage. It happened at `execution.now`. */
export type RunEvent = { site: StepSite } & RunEventBody;

export type RunEventBody =
  | { type: 'skipped' }
  /** An attempt began. One of the next three follows it. `input` is a call's arguments. */
  | { type: 'started'; attempt: number; input?: Json; message?: string }
  /** `result` is left out for a step that only gathers the results of the steps inside it. */
  | { type: 'completed'; result?: Value }
  | { type: 'failed'; error: Failure }
  /** Ended from outside: by a cancellation, a sibling's failure or a timeout further out. */
  | { type: 'stopped' }
  /** A modifier failed outside any attempt: a condition's error, a deadlock, a `repeat` past its `max`. */
  | { type: 'faulted'; error: Failure }
  | { type: 'retrying'; attempt: number; delay: number; error: Failure }
  /** The fallback is about to run. */
  | { type: 'recovering'; error: Failure }
  /** The arm of a `switch` (null: none) or a `split`. */
  | { type: 'chose'; arm: string | null }
  /** This state's `next[index]` matched. `visit` counts the visit to `to` that now begins. */
  | { type: 'moved'; index: number; to: string; visit: number }
  /** An agent's model replied. `shortened` counts the results that were dropped or cut to make room for the turn. */
  | {
      type: 'replied';
      turn: number;
      model: string;
      text: string;
      proposals: { name: string; arguments: string }[];
      tokens: TokenUsage;
      shortened?: number;
    }
  /** A proposed call, or without `name` an answer, went back to the model as it was. */
  | { type: 'unfit'; name?: string; problem: string }
  /** A policy judged a call. `policy` is null where none applies to a call that an agent chose. */
  | { type: 'ruled'; tool: string; policy: string | null; decision: Decision; reason?: string }
  /** A write that an earlier attempt finished was not made again, or the event that answered it was not awaited again. */
  | { type: 'kept' }
  /** Nobody knows whether this call had its effect. */
  | { type: 'uncertain'; tool: string };
