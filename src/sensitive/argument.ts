import { keyText, type PartKey } from './keys.ts';
import {
  CLEAN,
  computedFrom,
  joinTaints,
  makeTaint,
  type Taint,
  type TaintOrigin,
  taintAtKey,
  withParts,
  withProvenance,
} from './taint.ts';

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
