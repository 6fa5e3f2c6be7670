import { splitAddress, stepsById } from '../../plan/address.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Ref } from '../../plan/reference.ts';
import { SKILL_ATTEMPT_ID, type Step } from '../../plan/step.ts';
import { innerSteps } from '../../plan/walk.ts';

/** What the plan says of an address in a timeline. */
export interface StepLocation {
  address: string;
  step: Step;
  definition: Ref;
  /** The step that it is written in, or else the call that leads to it. */
  parent: StepLocation | undefined;
  /** Its place in its definition, after that of each call that leads to it. */
  order: number[];
  role: 'undo' | 'rollback' | undefined;
}

interface Layout {
  definition: Definition;
  places: Map<string, { step: Step; index: number; around: Step | undefined }>;
}

/** The sites of the runs of one definition, each worked out once. */
export class StepLocator {
  readonly #root: Ref;
  readonly #planOf: () => Plan;
  readonly #sites = new Map<string, StepLocation>();
  readonly #layouts = new Map<string, Layout>();

  /** A release may be unloaded between two questions, so its plan is asked for each time. */
  constructor({ kind, name }: Ref, planOf: () => Plan) {
    this.#root = { kind, name };
    this.#planOf = planOf;
  }

  at(address: string): StepLocation {
    const site = this.#sites.get(address) ?? this.#find(address, undefined);
    this.#sites.set(address, site);
    return site;
  }

  /** Another step of the same definition. */
  beside({ address, step }: StepLocation, id: string): StepLocation {
    return this.at(address.slice(0, -step.id.length) + id);
  }

  #find(address: string, call: StepLocation | undefined): StepLocation {
    const prefix = call ? `${call.address}/` : '';
    const ref = call?.step.action.kind === 'call' ? call.step.action.target : this.#root;
    const { definition, places } = this.#layoutOf(ref);
    const [id, rest] = splitAddress(definition, address.slice(prefix.length));
    if (rest !== undefined) return this.#find(address, this.at(prefix + id));
    const placed = places.get(id);
    if (!placed) throw new Error(`The ${ref.kind} ${ref.name} has no step ${id}.`);
    const { step, index, around } = placed;
    const parent = around ? this.at(prefix + around.id) : call;
    return {
      address,
      step,
      definition: ref,
      parent,
      order: [...(call?.order ?? []), index],
      role: roleOf(step, around),
    };
  }

  #layoutOf(ref: Ref): Layout {
    const key = `${ref.kind} ${ref.name}`;
    const known = this.#layouts.get(key);
    if (known) return known;
    const definition = this.#planOf().find(ref);
    if (!definition) throw new Error(`The release has no ${key}.`);
    const steps = [...stepsById(definition).values()];
    const arounds = new Map(steps.flatMap((around) => innerSteps(around).map((inner) => [inner, around])));
    const places = new Map(steps.map((step, index) => [step.id, { step, index, around: arounds.get(step) }]));
    this.#layouts.set(key, { definition, places });
    return { definition, places };
  }
}

function roleOf(step: Step, around: Step | undefined): StepLocation['role'] {
  if (around?.undo === step) return 'undo';
  const isRollback =
    around?.id === SKILL_ATTEMPT_ID && around.action.kind === 'steps' && around.action.finally?.includes(step);
  return isRollback ? 'rollback' : undefined;
}

export function calledName({ action }: Step): string | undefined {
  return action.kind === 'call' ? action.target.name : undefined;
}

const ITERATION_SUFFIX = /(?:\[\d+\]|[#@]\d+)*$/;

/** The item, round and visit with which a path ends. */
export function iterationSuffix(path: string): string {
  return ITERATION_SUFFIX.exec(path)?.[0] ?? '';
}

/**
 * The nearest open attempt around a step, from among those given by path. A fallback or an undo outlives the attempt
 * that it is written in, and steps that run side by side have one depth, so only the plan can tell.
 */
export function enclosingAttempt<Attempt>(
  open: Map<string, Attempt>,
  site: StepLocation,
  path: string,
): Attempt | undefined {
  if (!site.parent) return undefined;
  const prefix = prefixOf(site, path);
  for (let around: StepLocation | undefined = site.parent; around; around = around.parent) {
    // A call, an item, a round and a visit lead the paths inside them. A plain group does not.
    const lead = prefix.slice(0, -1);
    const leads = prefix.endsWith('/')
      ? !isInSameDefinition(around, site)
      : prefix !== '' && pathEndsWithStep(around, lead);
    const attempt = open.get(leads ? lead : prefix + around.step.id);
    if (attempt !== undefined) return attempt;
    if (leads) return enclosingAttempt(open, around, lead);
  }
  return undefined;
}

function prefixOf({ step }: StepLocation, path: string): string {
  return path.slice(0, -(step.id.length + iterationSuffix(path).length));
}

function isInSameDefinition(one: StepLocation, other: StepLocation): boolean {
  return one.order.length === other.order.length;
}

function pathEndsWithStep(site: StepLocation, path: string): boolean {
  const prefix = prefixOf(site, path);
  return path === prefix + site.step.id + iterationSuffix(path) && /(?:^|\/|(?:\]|[#@]\d+)\.)$/.test(prefix);
}
