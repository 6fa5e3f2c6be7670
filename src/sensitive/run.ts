// Says what is sensitive at each step of a run, so that the runtime can mask it in logs, traces and the console. A
// taint says which parts of a value are sensitive (see `taint.ts`).
import type { Ref } from '../plan/reference.ts';
import { CHAT_TURN_ID, type StepAction } from '../plan/step.ts';
import { marksOf } from './schema-marks.ts';
import { SENSITIVE_KEYWORD } from './subschemas.ts';
import type { TaintSummaries } from './summaries.ts';
import { type GivenConversations, type StepTaints, substituteInput, type TaintSummary } from './summary.ts';
import { CLEAN, joinTaints, type Taint } from './taint.ts';

/**
 * Where to look up the part of a step address that follows a `/`. That is the definition which the step calls, or the
 * calls of an agent that is written inline.
 */
interface CalleeScope extends GivenConversations {
  summary: TaintSummary;
  input: Taint;
  /** What the ids of an inline agent's calls start with. */
  prefix: string;
  rationale: Taint;
}

interface StepSensitivity extends StepTaints {
  /** The step's action, or undefined if the plan has no such step. */
  action?: StepAction;
}

interface ResolvedStep extends StepSensitivity {
  callee?: CalleeScope;
}

const FULLY_SENSITIVE = marksOf({ [SENSITIVE_KEYWORD]: true });
/** Everything is masked for a step that the plan does not have. */
const UNKNOWN_STEP: ResolvedStep = {
  input: FULLY_SENSITIVE,
  result: FULLY_SENSITIVE,
  error: FULLY_SENSITIVE,
  message: FULLY_SENSITIVE,
  key: FULLY_SENSITIVE,
  lock: FULLY_SENSITIVE,
  rationale: FULLY_SENSITIVE,
  said: FULLY_SENSITIVE,
};

/** What is sensitive in every run of one definition. */
export interface RunSensitivity {
  input: Taint;
  output: Taint;
  /** The message and data of any failure in the run. */
  anyError: Taint;
  /** The message and data of a failure that no step caused. */
  ownError: Taint;
  /** Looks up a step by its address, such as `notify/send.fallback`. */
  step(address: string): StepSensitivity;
}

/** Masks everything, for a run whose plan is not available. */
export const ALL_SENSITIVE: RunSensitivity = {
  input: FULLY_SENSITIVE,
  output: FULLY_SENSITIVE,
  anyError: FULLY_SENSITIVE,
  ownError: FULLY_SENSITIVE,
  step: () => UNKNOWN_STEP,
};

/** Applies the definitions' taint summaries along the chain of calls in a step's address, on first use. */
export class SummarizedRun implements RunSensitivity {
  readonly input: Taint;
  readonly output: Taint;
  readonly anyError: Taint;
  readonly ownError: Taint;
  readonly #summaries: TaintSummaries;
  readonly #top: ResolvedStep;
  readonly #steps = new Map<string, ResolvedStep>();

  constructor(summaries: TaintSummaries, target: Ref) {
    const summary = summaries.of(target);
    const input = substituteInput(summary.input, CLEAN);
    this.input = input;
    this.output = substituteInput(summary.output, CLEAN);
    this.anyError = substituteInput(summary.anyError, CLEAN);
    this.ownError = substituteInput(summary.ownError, CLEAN);
    this.#summaries = summaries;
    this.#top = {
      input,
      result: this.output,
      error: this.anyError,
      lock: input,
      message: CLEAN,
      key: CLEAN,
      said: this.output,
      rationale: CLEAN,
      callee: { summary, input, prefix: '', rationale: CLEAN },
    };
    // A run of a single tool has one step, which is named after the tool.
    if (target.kind === 'tool') this.#steps.set(target.name, this.#top);
    this.#steps.set(CHAT_TURN_ID, { ...this.#top, lock: this.output, callee: undefined });
  }

  step(address: string): StepSensitivity {
    const cached = this.#steps.get(address);
    if (cached) return cached;
    const lastSlash = address.lastIndexOf('/');
    const parent: ResolvedStep = lastSlash < 0 ? this.#top : this.step(address.slice(0, lastSlash));
    const step = this.#resolve(parent.callee, address.slice(lastSlash + 1));
    this.#steps.set(address, step);
    return step;
  }

  #resolve(callee: CalleeScope | undefined, id: string): ResolvedStep {
    const summary = callee && (callee.summary.steps.get(callee.prefix + id) ?? callee.summary.steps.get(id));
    if (!summary) return UNKNOWN_STEP;
    const specialize = (part: keyof StepTaints | keyof GivenConversations): Taint =>
      substituteInput(summary[part] ?? CLEAN, callee.input, callee);
    const input = specialize('input');
    const rationale = joinTaints(callee.rationale, specialize('rationale'));
    const target = summary.step.action.kind === 'call' ? summary.step.action.target : undefined;
    return {
      action: summary.step.action,
      input,
      result: specialize('result'),
      error: specialize('error'),
      message: specialize('message'),
      key: specialize('key'),
      said: specialize('said'),
      rationale,
      // The name of a tool's own lock is computed from its input.
      lock: target?.kind === 'tool' ? joinTaints(specialize('lock'), input) : specialize('lock'),
      callee: target
        ? {
            summary: this.#summaries.of(target),
            input,
            handedOver: specialize('handedOver'),
            history: specialize('history'),
            prefix: '',
            rationale,
          }
        : { ...callee, prefix: `${summary.step.id}/` },
    };
  }
}
