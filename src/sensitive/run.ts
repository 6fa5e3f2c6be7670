import type { Ref } from '../plan/reference.ts';
import type { StepAction } from '../plan/step.ts';
import { given } from './argument.ts';
import { marksOf } from './marks.ts';
import { MARK } from './subschemas.ts';
import type { Summaries } from './summaries.ts';
import type { StepTaints, Summary } from './summary.ts';
import { CLEAN, join, type Taint } from './taint.ts';

/** Where an address goes on after a `/`: in what a step calls, or among the calls of an agent written in place. */
interface Inside {
  summary: Summary;
  input: Taint;
  prefix: string;
  rationale: Taint;
}

interface StepMarks extends StepTaints {
  /** What the step does. Absent if the plan does not account for it. */
  action?: StepAction;
}

interface Resolved extends StepMarks {
  inside?: Inside;
}

const ALL = marksOf({ [MARK]: true });
/** Nothing is shown of a step that the plan does not account for. */
const UNKNOWN: Resolved = { input: ALL, result: ALL, error: ALL, message: ALL, key: ALL, lock: ALL, rationale: ALL };

/** What is sensitive in every run of one definition. */
export interface RunSensitivity {
  input: Taint;
  output: Taint;
  /** The message and the data of any failure in the run. */
  anyError: Taint;
  /** The same for a failure that begins at no step. */
  ownError: Taint;
  /** By the step's address, such as `notify/send.fallback`. */
  step(address: string): StepMarks;
}

export const ALL_SENSITIVE: RunSensitivity = {
  input: ALL,
  output: ALL,
  anyError: ALL,
  ownError: ALL,
  step: () => UNKNOWN,
};

/** Applies the summaries along each chain of calls that is asked about. */
export class PlannedRun implements RunSensitivity {
  readonly input: Taint;
  readonly output: Taint;
  readonly anyError: Taint;
  readonly ownError: Taint;
  readonly #summaries: Summaries;
  readonly #top: Resolved;
  readonly #steps = new Map<string, Resolved>();

  constructor(summaries: Summaries, target: Ref) {
    const summary = summaries.of(target);
    const input = given(summary.input, CLEAN);
    this.input = input;
    this.output = given(summary.output, CLEAN);
    this.anyError = given(summary.anyError, CLEAN);
    this.ownError = given(summary.ownError, CLEAN);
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

  step(address: string): StepMarks {
    const known = this.#steps.get(address);
    if (known) return known;
    const cut = address.lastIndexOf('/');
    const around: Resolved = cut < 0 ? this.#top : this.step(address.slice(0, cut));
    const step = this.#resolve(around.inside, address.slice(cut + 1));
    this.#steps.set(address, step);
    return step;
  }

  #resolve(inside: Inside | undefined, id: string): Resolved {
    const own = inside && (inside.summary.steps.get(inside.prefix + id) ?? inside.summary.steps.get(id));
    if (!own) return UNKNOWN;
    const at = (part: keyof StepTaints): Taint => given(own[part], inside.input);
    const input = at('input');
    const rationale = join(inside.rationale, at('rationale'));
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
      lock: target?.kind === 'tool' ? join(at('lock'), input) : at('lock'),
      inside: target
        ? { summary: this.#summaries.of(target), input, prefix: '', rationale }
        : { ...inside, prefix: `${own.step.id}/` },
    };
  }
}
