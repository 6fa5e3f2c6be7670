// The events that the interpreter emits as a run proceeds. Their types and fields are stored with a run's timeline.
import type { Json, Value } from '../expr/value.ts';
import type { Ref } from '../plan/reference.ts';
import type { Decision } from '../plan/settings.ts';
import type { Step } from '../plan/step.ts';
import type { TokenUsage } from './agent/messages.ts';
import type { Failure } from './outcome.ts';

/** Identifies one execution of a step within a run. */
export interface StepSite {
  /** The workflow or skill that the step is written in. */
  definition: Ref;
  step: Step;
  /** The step's id, prefixed by the calls that lead to it: `invite`, `invite.fallback` or `current/rate`. */
  address: string;
  /** The address with each item `[2]`, round `#2` and state visit `@2` added. All attempts of a step share one path. */
  path: string;
  /** The number of enclosing steps. */
  depth: number;
}

/** Something that happened at the time `execution.now`. Timelines, statistics and coverage are built from these. */
export type RunEvent = { site: StepSite } & RunEventBody;

export type RunEventBody =
  | { type: 'skipped' }
  /** An attempt began. `completed`, `failed` or `stopped` follows. `input` holds a call's arguments. */
  | { type: 'started'; attempt: number; input?: Json; message?: string }
  /** `result` is left out for a step that only gathers the results of the steps inside it. */
  | { type: 'completed'; result?: Value }
  | { type: 'failed'; error: Failure }
  /** The attempt was stopped by a cancellation, a sibling's failure or an enclosing timeout. */
  | { type: 'stopped' }
  /**
   * A modifier failed outside any attempt, such as by an error in a condition, a deadlock or a `repeat` past its `max`.
   */
  | { type: 'faulted'; error: Failure }
  /** `model` names the model that is asked next, if an agent's model has a fallback. */
  | { type: 'retrying'; attempt: number; delay: number; error: Failure; model?: string }
  /** The fallback is about to run. */
  | { type: 'recovering'; error: Failure }
  /** A `switch` or a `split` chose an arm. `arm` is null if a `switch` chose none. */
  | { type: 'chose'; arm: string | null }
  /** This state's `next[index]` matched. `visit` counts the visit to `to` that now begins. */
  | { type: 'moved'; index: number; to: string; visit: number }
  /**
   * An agent's model replied. `proposals` are the tool calls in the reply. `shortened` counts the earlier results that
   * were dropped or truncated to fit the context. `cost` includes the turn's failed attempts, and is absent if no
   * model that was asked has a price.
   */
  | {
      type: 'replied';
      turn: number;
      model: string;
      text: string;
      proposals: { name: string; arguments: string }[];
      tokens: TokenUsage;
      cost?: number;
      shortened?: number;
    }
  /** A turn ended without a reply, but its failed attempts have a cost. `model` is the one that was asked last. */
  | { type: 'unanswered'; turn: number; model: string; cost: number }
  /** This text was sent to the user, by a `say` step or by an agent that speaks. */
  | { type: 'said'; text: string }
  /** A tool call, or an answer if there is no `name`, was invalid and was sent back to the model. */
  | { type: 'unfit'; name?: string; problem: string }
  /** A policy decided on a call. `policy` is null if an agent chose the call and no policy applies. */
  | { type: 'ruled'; tool: string; policy: string | null; decision: Decision; reason?: string }
  /** An earlier attempt's write, or the external event that followed that write, was reused. */
  | { type: 'kept' }
  /** It is unknown whether this call had its effect. */
  | { type: 'uncertain'; tool: string };
