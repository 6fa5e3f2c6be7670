// Maps the step addresses in a timeline back to the plan, so that statistics and traces know how steps are nested.
import { splitAddress, stepsById } from '../../plan/address.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Ref } from '../../plan/reference.ts';
import { CHAT_TURN_ID, CHAT_TURN_STEP, SKILL_ATTEMPT_ID, type Step } from '../../plan/step.ts';
import { type StepPosition, stepIndexOf } from '../../plan/walk.ts';

/** Where a step is in the plan, as reached from the definition that was run. */
export interface StepLocation {
  address: string;
  step: Step;
  definition: Ref;
  /** The step that contains this step, or else the call that leads to its definition. */
  parent: StepLocation | undefined;
  /** A sort key: the index of each call that leads here, followed by the step's index in its own definition. */
  order: number[];
  role: 'undo' | 'rollback' | undefined;
}

const ITERATION_SUFFIX = /(?:\[\d+\]|[#@]\d+)*$/;

/** Finds and caches the location of each step address in the runs of one definition. */
export class StepLocator {
  readonly #root: Ref;
  readonly #planOf: () => Plan;
  readonly #locations = new Map<string, StepLocation>();

  /** A release may be unloaded between two lookups, so the plan is requested each time. */
  constructor({ kind, name }: Ref, planOf: () => Plan) {
    this.#root = { kind, name };
    this.#planOf = planOf;
    // A chat waits for its turn, and says its result, at a step that is in no plan.
    const place = { definition: this.#root, parent: undefined, order: [], role: undefined };
    this.#locations.set(CHAT_TURN_ID, { address: CHAT_TURN_ID, step: CHAT_TURN_STEP, ...place });
  }

  at(address: string): StepLocation {
    const location = this.#locations.get(address) ?? this.#find(address, undefined);
    this.#locations.set(address, location);
    return location;
  }

  /** Returns the location of another step in the same definition. */
  sibling({ address, step }: StepLocation, id: string): StepLocation {
    return this.at(address.slice(0, -step.id.length) + id);
  }

  #find(address: string, call: StepLocation | undefined): StepLocation {
    const prefix = call ? `${call.address}/` : '';
    const ref = call?.step.action.kind === 'call' ? call.step.action.target : this.#root;
    const definition = this.#planOf().find(ref);
    if (!definition) throw new Error(`The release has no ${ref.kind} ${ref.name}.`);
    const [id, rest] = splitAddress(definition, address.slice(prefix.length));
    if (rest !== undefined) return this.#find(address, this.at(prefix + id));
    const step = stepsById(definition).get(id);
    if (!step) throw new Error(`The ${ref.kind} ${ref.name} has no step ${id}.`);
    // A tool that is run directly has one step, which is in no tree and so has no position.
    const position = stepIndexOf(definition).get(id);
    const parent = position?.parent;
    return {
      address,
      step,
      definition: ref,
      parent: parent ? this.at(prefix + parent.step.id) : call,
      order: [...(call?.order ?? []), sourceIndexOf(definition, id)],
      role: position && roleOf(position),
    };
  }
}

const sourceIndexes = new WeakMap<Definition, Map<string, number>>();

/** Counts the steps that are written before this one in its definition. */
function sourceIndexOf(definition: Definition, id: string): number {
  const indexes =
    sourceIndexes.get(definition) ?? new Map([...stepsById(definition).keys()].map((key, index) => [key, index]));
  sourceIndexes.set(definition, indexes);
  return indexes.get(id) as number;
}

/** A rollback is a step in the `finally` block that the compiler generates around a skill's body. */
function roleOf({ slot, parent }: StepPosition): StepLocation['role'] {
  if (slot === 'undo') return 'undo';
  return slot === 'finally' && parent?.step.id === SKILL_ATTEMPT_ID ? 'rollback' : undefined;
}

export function calledName({ action }: Step): string | undefined {
  return action.kind === 'call' ? action.target.name : undefined;
}

/** Returns the item, round and visit at the end of a path. For example, `check[2]#3` gives `[2]#3`. */
export function iterationSuffix(path: string): string {
  return ITERATION_SUFFIX.exec(path)?.[0] ?? '';
}

/**
 * Returns the nearest open attempt that encloses a step. `open` holds the open attempts by path. The timeline alone
 * cannot tell this: a fallback or an undo outlives the attempt of its own step, and parallel steps all have the same
 * depth.
 */
export function enclosingAttempt<Attempt>(
  open: Map<string, Attempt>,
  location: StepLocation,
  path: string,
): Attempt | undefined {
  if (!location.parent) return undefined;
  const prefix = prefixOf(location, path);
  for (let parent: StepLocation | undefined = location.parent; parent; parent = parent.parent) {
    // Calls, items, rounds and visits appear as a prefix in the paths of their inner steps. A plain group does not.
    const prefixPath = prefix.slice(0, -1);
    const isInPath = prefix.endsWith('/')
      ? !isInSameDefinition(parent, location)
      : prefix !== '' && pathEndsWithStep(parent, prefixPath);
    const attempt = open.get(isInPath ? prefixPath : prefix + parent.step.id);
    if (attempt !== undefined) return attempt;
    if (isInPath) return enclosingAttempt(open, parent, prefixPath);
  }
  return undefined;
}

function prefixOf({ step }: StepLocation, path: string): string {
  return path.slice(0, -(step.id.length + iterationSuffix(path).length));
}

function isInSameDefinition(one: StepLocation, other: StepLocation): boolean {
  return one.order.length === other.order.length;
}

function pathEndsWithStep(location: StepLocation, path: string): boolean {
  const prefix = prefixOf(location, path);
  return path === prefix + location.step.id + iterationSuffix(path) && /(?:^|\/|(?:\]|[#@]\d+)\.)$/.test(prefix);
}
