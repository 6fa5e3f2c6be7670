// A taint summary says what is sensitive in a definition in terms of its input, so that the definition is analyzed once
// however many callers it has.
import { assertNever } from '../expr/value.ts';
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

/** What is sensitive in a definition, given any input. `substituteInput` applies it to one caller's input. */
export interface TaintSummary {
  input: Taint;
  output: Taint;
  /** The message and data of the failures that the definition passes on to its caller. */
  error: Taint;
  /** The failures that no step causes, such as an input that does not match its schema. */
  ownError: Taint;
  /** Every failure inside the definition, whether or not it is caught. */
  anyError: Taint;
  /** The data that reaches a public tool. The provenance of each source ends at that tool. */
  exposed: Taint;
  /** What its steps send to the user, and what they add to the history, which includes that. */
  spoken: Taint;
  addedToHistory: Taint;
  /** The output, if it is a chat that may end without having said anything. */
  saidResult: Taint;
  steps: ReadonlyMap<string, StepTaintSummary>;
}

/** What is sensitive in one attempt of a step. */
export interface StepTaints {
  /** The arguments, if the step is a call. */
  input: Taint;
  result: Taint;
  /** A failure that starts at this step. It also covers what the step's tool prints or its model says. */
  error: Taint;
  message: Taint;
  /** The keys of the events that the step waits for. */
  key: Taint;
  lock: Taint;
  /** What a model said when it chose this call, or a call that contains this one. */
  rationale: Taint;
  /** The text that a `say` step or an agent sends to the user. */
  said: Taint;
}

export interface StepTaintSummary extends StepTaints, GivenConversations {
  step: Step;
  /** Each piece of data that the step sends to the user. For a call, only the data that the caller supplies counts. */
  spoken: Taint[];
  /** The data that reaches a public tool through this call. */
  exposed: Taint;
}

/** Stands for a callee that does not exist or is part of a call cycle. Other checks report both mistakes. */
export const EMPTY_SUMMARY: TaintSummary = {
  input: CLEAN,
  output: CLEAN,
  error: CLEAN,
  ownError: CLEAN,
  anyError: CLEAN,
  exposed: CLEAN,
  spoken: CLEAN,
  addedToHistory: CLEAN,
  saidResult: CLEAN,
  steps: new Map(),
};

/** Summarizes a tool. Its output and its errors may be made from any data that it sees. */
export function summarizeTool(definition: Tool): TaintSummary {
  const input = withSchemaMarks(SYMBOLIC_INPUT, definition.input);
  const received = dataSeenBy(definition, input);
  const output = withOutputMarks(withProvenance(received, { type: 'output', definition }), definition.output);
  const error = withProvenance(computedFrom(received, withSchemaMarks(CLEAN, definition.output)), {
    type: 'failure',
    definition,
  });
  const exposed = definition.audience === 'public' ? withProvenance(received, { type: 'exposed', definition }) : CLEAN;
  return { ...EMPTY_SUMMARY, input, output, error, ownError: error, anyError: error, exposed };
}

/** Returns the data that a tool's implementation receives. */
function dataSeenBy({ implementation }: Tool, input: Taint): Taint {
  switch (implementation.via) {
    // The analysis cannot see into any of these, so it assumes that they use the whole input.
    case 'handler':
    case 'command':
    case 'http':
    case 'mcp':
      return computedFrom(input);
    default:
      return assertNever(implementation);
  }
}

/** Limits the path of an `InputPart`, because a loop can read one level deeper into its input on every round. */
const MAX_PATH_LENGTH = 16;

/**
 * An origin that stands for a part of the definition's input, such as `input.user.email`. Whether that part is
 * sensitive depends on the caller.
 */
class InputPart implements TaintOrigin {
  readonly id: string;
  readonly #path: PartKey[];
  /** If set, the value is computed from the part at `#path`, leaving out these keys, and is not a plain copy of it. */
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

  collapse(except: ReadonlySet<PartKey>): TaintOrigin {
    return this.#except ? this : new InputPart(this.#path, [...except]);
  }

  /** Returns this origin's taint when the caller passes `input`. */
  substitute(input: Taint): Taint {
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

/** The taint of a definition's input while the caller is not yet known. */
export const SYMBOLIC_INPUT: Taint = makeTaint([{ origin: new InputPart([]), provenance: undefined }]);

/** The conversations that a callee gets beside its input. */
export interface GivenConversations {
  /** The messages of the agent that hands over to it. */
  handedOver?: Taint;
  /** The earlier messages of the user's conversation. */
  history?: Taint;
}

/** An origin that stands for one of those conversations. Whether it is sensitive depends on the caller. */
class GivenConversation implements TaintOrigin {
  constructor(readonly id: keyof GivenConversations) {}

  at(): TaintOrigin[] {
    return [this];
  }

  collapse(): TaintOrigin {
    return this;
  }
}

/** The taints of those conversations while the caller is not yet known. */
export const SYMBOLIC_HANDOFF: Taint = makeTaint([
  { origin: new GivenConversation('handedOver'), provenance: undefined },
]);
export const SYMBOLIC_HISTORY: Taint = makeTaint([{ origin: new GivenConversation('history'), provenance: undefined }]);

/** Specializes a taint from a definition's summary for a caller that passes `input`, and may give it conversations. */
export function substituteInput(taint: Taint, input: Taint, given: GivenConversations = {}): Taint {
  if (taint === CLEAN) return taint;
  const substituted = taint.sources.map((source) => {
    const { origin, provenance } = source;
    if (origin instanceof GivenConversation) return withProvenance(given[origin.id] ?? CLEAN, provenance);
    return origin instanceof InputPart ? withProvenance(origin.substitute(input), provenance) : makeTaint([source]);
  });
  return withParts(
    joinTaints(...substituted),
    [...taint.parts].map(([key, part]) => [key, substituteInput(part, input, given)]),
  );
}

/** Keeps only the sources that come from the caller. The taint must have no `parts`. */
export function suppliedByCaller({ sources }: Taint): Taint {
  return makeTaint(sources.filter(({ origin }) => origin instanceof InputPart || origin instanceof GivenConversation));
}
