import type { Tool } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';
import { withOutputMarks, withSchemaMarks } from './schema-marks.ts';
import {
  CLEAN,
  computedFrom,
  joinTaints,
  keyText,
  makeTaint,
  type PartKey,
  type Taint,
  type TaintOrigin,
  taintAtKey,
  withParts,
  withProvenance,
} from './taint.ts';

/** What is sensitive in a definition, in terms of what its caller passes. `given` applies it to one caller. */
export interface TaintSummary {
  input: Taint;
  output: Taint;
  /** The message and the data of the failures that leave it. */
  error: Taint;
  /** Of those, the ones that begin at no step inside it. */
  ownError: Taint;
  /** The same for every failure inside it, caught or not. */
  anyError: Taint;
  /** What reaches a public tool. Each trail ends at one. */
  exposed: Taint;
  steps: ReadonlyMap<string, StepTaintSummary>;
}

/** For one attempt of a step. */
export interface StepTaints {
  /** A call's arguments. */
  input: Taint;
  result: Taint;
  /** Of a failure that begins at this step, and of what its tool prints or its model says. */
  error: Taint;
  message: Taint;
  /** The keys of the events that it waits for. */
  key: Taint;
  lock: Taint;
  /** What a model said as it chose this call, or a call around it. */
  rationale: Taint;
}

export interface StepTaintSummary extends StepTaints {
  step: Step;
  /** What this call lets reach a public tool. */
  exposed: Taint;
}

/** For a call of what does not exist, or of a cycle. Both are reported elsewhere. */
export const EMPTY_SUMMARY: TaintSummary = {
  input: CLEAN,
  output: CLEAN,
  error: CLEAN,
  ownError: CLEAN,
  anyError: CLEAN,
  exposed: CLEAN,
  steps: new Map(),
};

/** Nobody can see into a tool, so all that comes out may be made of all that went in. */
export function summarizeTool(definition: Tool): TaintSummary {
  const input = withSchemaMarks(SYMBOLIC_INPUT, definition.input);
  const seen = computedFrom(input);
  const output = withOutputMarks(withProvenance(seen, { type: 'through', definition }), definition.output);
  const error = withProvenance(computedFrom(seen, withSchemaMarks(CLEAN, definition.output)), {
    type: 'failure',
    definition,
  });
  const exposed = definition.audience === 'public' ? withProvenance(seen, { type: 'exposed', definition }) : CLEAN;
  return { ...EMPTY_SUMMARY, input, output, error, ownError: error, anyError: error, exposed };
}

/** A loop can walk ever deeper into its input. */
const MAX_PATH_LENGTH = 16;

/** A part of the input of the definition that is being summed up: as sensitive as a caller makes it. */
class InputPart implements TaintOrigin {
  readonly id: string;
  readonly #path: PartKey[];
  /** Present where the value is not that part itself but is computed from it, these parts of it aside. */
  readonly #except: PartKey[] | undefined;

  constructor(path: PartKey[], except?: PartKey[]) {
    this.#path = path;
    this.#except = except;
    this.id = `${path.map(keyText)}${except ? `!${except.map(keyText).sort()}` : ''}`;
  }

  get widest(): TaintOrigin {
    return WHOLE_INPUT;
  }

  at(key: PartKey): TaintOrigin[] {
    if (this.#except) return [this];
    return [this.#path.length < MAX_PATH_LENGTH ? new InputPart([...this.#path, key]) : new InputPart(this.#path, [])];
  }

  whole(except: ReadonlySet<PartKey>): TaintOrigin {
    return this.#except ? this : new InputPart(this.#path, [...except]);
  }

  given(input: Taint): Taint {
    const part = this.#path.reduce(taintAtKey, input);
    return this.#except
      ? computedFrom(
          withParts(
            part,
            this.#except.map((key) => [key, CLEAN]),
          ),
        )
      : part;
  }
}

const WHOLE_INPUT = new InputPart([], []);

/** A definition's input, before anything is known of the caller. */
export const SYMBOLIC_INPUT: Taint = makeTaint([{ origin: new InputPart([]), trail: undefined }]);

/** A value of a definition's summary, for a caller that passes this input. */
export function substituteInput(taint: Taint, input: Taint): Taint {
  if (taint === CLEAN) return taint;
  const whole = taint.sources.map((source) =>
    source.origin instanceof InputPart ? withProvenance(source.origin.given(input), source.trail) : makeTaint([source]),
  );
  return withParts(
    joinTaints(...whole),
    [...taint.parts].map(([key, part]) => [key, substituteInput(part, input)]),
  );
}

/** Of a value that is one piece, what the caller is to blame for. */
export function suppliedByCaller({ sources }: Taint): Taint {
  return makeTaint(sources.filter(({ origin }) => origin instanceof InputPart));
}
