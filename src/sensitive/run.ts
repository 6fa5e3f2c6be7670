import type { Ref } from '../plan/reference.ts';
import type { StepAction } from '../plan/step.ts';
import { marksOf } from './schema-marks.ts';
import { SENSITIVE_KEYWORD } from './subschemas.ts';
import type { TaintSummaries } from './summaries.ts';
import { type StepTaints, substituteInput, type TaintSummary } from './summary.ts';
import { CLEAN, joinTaints, type Taint } from './taint.ts';

/** Where an address goes on after a `/`: in what a step calls, or among the calls of an agent written in place. */
interface CalleeScope {
  summary: TaintSummary;
  input: Taint;
  prefix: string;
  rationale: Taint;
}

interface StepSensitivity extends StepTaints {
  /** What the step does. Absent if the plan does not account for it. */
  action?: StepAction;
}

interface ResolvedStep extends StepSensitivity {
  inside?: CalleeScope;
}

const FULLY_SENSITIVE = marksOf({ [SENSITIVE_KEYWORD]: true });
/** Nothing is shown of a step that the plan does not account for. */
const UNKNOWN_STEP: ResolvedStep = {
  input: FULLY_SENSITIVE,
  result: FULLY_SENSITIVE,
  error: FULLY_SENSITIVE,
  message: FULLY_SENSITIVE,
  key: FULLY_SENSITIVE,
  lock: FULLY_SENSITIVE,
  rationale: FULLY_SENSITIVE,
};

/** What is sensitive in every run of one definition. */
export interface RunSensitivity {
  input: Taint;
  output: Taint;
  /** The message and the data of any failure in the run. */
  anyError: Taint;
  /** The same for a failure that begins at no step. */
  ownError: Taint;
  /** By the step's address, such as `notify/send.fallback`. */
  step(address: string): StepSensitivity;
}

export const ALL_SENSITIVE: RunSensitivity = {
  input: FULLY_SENSITIVE,
  output: FULLY_SENSITIVE,
  anyError: FULLY_SENSITIVE,
  ownError: FULLY_SENSITIVE,
  step: () => UNKNOWN_STEP,
};

/** Applies the summaries along each chain of calls that is asked about. */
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
      rationale: CLEAN,
      inside: { summary, input, prefix: '', rationale: CLEAN },
    };
    // A tool that is run by itself is one step of its own name.
    if (target.kind === 'tool') this.#steps.set(target.name, this.#top);
  }

  step(address: string): StepSensitivity {
    const known = this.#steps.get(address);
    if (known) return known;
    const cut = address.lastIndexOf('/');
    const around: ResolvedStep = cut < 0 ? this.#top : this.step(address.slice(0, cut));
    const step = this.#resolve(around.inside, address.slice(cut + 1));
    this.#steps.set(address, step);
    return step;
  }

  #resolve(inside: CalleeScope | undefined, id: string): ResolvedStep {
    const own = inside && (inside.summary.steps.get(inside.prefix + id) ?? inside.summary.steps.get(id));
    if (!own) return UNKNOWN_STEP;
    const at = (part: keyof StepTaints): Taint => substituteInput(own[part], inside.input);
    const input = at('input');
    const rationale = joinTaints(inside.rationale, at('rationale'));
    const target = own.step.action.kind === 'call' ? own.step.action.target : undefined;
    return {
      action: own.step.action,
      input,
      result: at('result'),
      error: at('error'),
      message: at('message'),
      key: at('key'),
      rationale,
      // A tool's own lock is named from its input.
      lock: target?.kind === 'tool' ? joinTaints(at('lock'), input) : at('lock'),
      inside: target
        ? { summary: this.#summaries.of(target), input, prefix: '', rationale }
        : { ...inside, prefix: `${own.step.id}/` },
    };
  }
}
