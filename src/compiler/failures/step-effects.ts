// Works out which writes and waits a step may perform, and in what order, so that a `retry` around the step can be
// checked.

import { assertNever } from '../../expr/value.ts';
import type { Definition, Tool } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Block, Fallback, Modifier, Step, StepAction } from '../../plan/step.ts';
import { SKILL_ATTEMPT_ID } from '../../plan/step.ts';

/**
 * What a step may do. A later attempt does not repeat a write that succeeded, unless an `undo` reversed the write
 * first. A write that would not be repeated is called lasting.
 */
export interface StepEffects {
  /** The step may call a tool or wait for an event. */
  callsOrWaits: boolean;
  /** Any write that the step may make. */
  write?: Step;
  /** A write that is still lasting when something after this step fails. */
  lastingWrite?: Step;
  /** A lasting write after which the step may call a tool or wait again. */
  reliedOnWrite?: Step;
  /** A `reliedOnWrite` in a block whose `finally` also writes, and so may reverse it. */
  writeWithCleanup?: { write: Step; cleanup: Step };
  /** The step may finish without making a write. */
  mayNotWrite: boolean;
  /** A lasting write that may be the step's last write. */
  finalLastingWrite?: Step;
  /** A wait that may come before the step's first write. `firstCheckedWait` is such a wait that a check follows. */
  firstWait?: Step;
  firstCheckedWait?: Step;
  /** A wait that follows a lasting write. `checkedWaitAfterWrite` is such a wait that a check follows. */
  waitAfterWrite?: WaitAfterWrite;
  checkedWaitAfterWrite?: WaitAfterWrite;
  /** The step has a `check` or an `expect`, which may fail on a value. */
  hasCheck: boolean;
}

export interface WaitAfterWrite {
  write: Step;
  wait: Step;
}

const NOTHING: StepEffects = { callsOrWaits: false, mayNotWrite: true, hasCheck: false };
const CHECK: StepEffects = { ...NOTHING, hasCheck: true };
/** A run fails when its steps are nested this deep, so nothing deeper needs to be analysed. */
const MAX_DEPTH = 250;

function inOrder(a: StepEffects, b: StepEffects): StepEffects {
  if (a === NOTHING || b === NOTHING) return a === NOTHING ? b : a;
  const pair = (wait: Step | undefined): WaitAfterWrite | undefined =>
    a.finalLastingWrite && wait && { write: a.finalLastingWrite, wait };
  const ifNoWriteBefore = (wait: Step | undefined): Step | undefined => (a.mayNotWrite ? wait : undefined);
  return {
    ...either(a, b),
    reliedOnWrite: a.reliedOnWrite ?? (b.callsOrWaits ? a.lastingWrite : undefined) ?? b.reliedOnWrite,
    mayNotWrite: a.mayNotWrite && b.mayNotWrite,
    finalLastingWrite: b.finalLastingWrite ?? (b.mayNotWrite ? a.finalLastingWrite : undefined),
    firstWait: a.firstWait ?? ifNoWriteBefore(b.firstWait),
    firstCheckedWait:
      a.firstCheckedWait ?? (b.hasCheck ? a.firstWait : undefined) ?? ifNoWriteBefore(b.firstCheckedWait),
    waitAfterWrite: a.waitAfterWrite ?? pair(b.firstWait) ?? b.waitAfterWrite,
    checkedWaitAfterWrite:
      a.checkedWaitAfterWrite ??
      (b.hasCheck ? a.waitAfterWrite : undefined) ??
      pair(b.firstCheckedWait) ??
      b.checkedWaitAfterWrite,
  };
}

function either(a: StepEffects, b: StepEffects): StepEffects {
  return {
    callsOrWaits: a.callsOrWaits || b.callsOrWaits,
    write: a.write ?? b.write,
    lastingWrite: a.lastingWrite ?? b.lastingWrite,
    reliedOnWrite: a.reliedOnWrite ?? b.reliedOnWrite,
    writeWithCleanup: a.writeWithCleanup ?? b.writeWithCleanup,
    mayNotWrite: a.mayNotWrite || b.mayNotWrite,
    finalLastingWrite: a.finalLastingWrite ?? b.finalLastingWrite,
    firstWait: a.firstWait ?? b.firstWait,
    firstCheckedWait: a.firstCheckedWait ?? b.firstCheckedWait,
    waitAfterWrite: a.waitAfterWrite ?? b.waitAfterWrite,
    checkedWaitAfterWrite: a.checkedWaitAfterWrite ?? b.checkedWaitAfterWrite,
    hasCheck: a.hasCheck || b.hasCheck,
  };
}

const inParallel = (a: StepEffects, b: StepEffects): StepEffects => either(inOrder(a, b), inOrder(b, a));
const optional = (one: StepEffects): StepEffects => (one.mayNotWrite ? one : { ...one, mayNotWrite: true });
/** Three rounds of a loop are enough to show a write, a wait and a check in any order. */
const looped = (one: StepEffects): StepEffects => optional(inOrder(inOrder(one, optional(one)), optional(one)));

type ApplyModifier = (inner: StepEffects, step: Step, ofStep: (step: Step) => StepEffects) => StepEffects;

/** How each modifier changes the effects of what it wraps, from the innermost to the outermost. Null changes nothing. */
const MODIFIER_EFFECTS: Record<Modifier, ApplyModifier | null> = {
  undo: (inner) => ({ ...inner, lastingWrite: undefined, finalLastingWrite: undefined }),
  repeat: looped,
  fallback: (inner, { fallback }, ofStep) => inOrder(optional(inner), optional(ofStep((fallback as Fallback).step))),
  forEach: looped,
  if: optional,
  // `EffectAnalysis` handles these two itself.
  expect: null,
  disabled: null,

  retry: null,
  timeout: null,
  lock: null,
  message: null,
  after: null,
  weight: null,
  next: null,
};
const MODIFIERS = Object.keys(MODIFIER_EFFECTS) as Modifier[];

/** Computes the effects of steps, and caches those of each action and definition. */
export class EffectAnalysis {
  readonly #plan: Plan;
  readonly #cache = new Map<Definition | StepAction, StepEffects>();
  #depth = 0;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  /** Returns the effects of one attempt of a step, without the modifiers that are outside its `retry`. */
  ofAttempt(step: Step): StepEffects {
    const effects = this.#cached(step.action, () => this.#ofAction(step));
    return step.expect === undefined ? effects : inOrder(effects, CHECK);
  }

  #cached(key: Definition | StepAction, compute: () => StepEffects): StepEffects {
    const known = this.#cache.get(key);
    if (known || this.#depth > 2 * MAX_DEPTH) return known ?? NOTHING;
    // This entry ends a cycle of calls, which is reported elsewhere.
    this.#cache.set(key, NOTHING);
    this.#depth++;
    const effects = compute();
    this.#depth--;
    this.#cache.set(key, effects);
    return effects;
  }

  readonly #ofStep = (step: Step): StepEffects => {
    if (step.disabled) return NOTHING;
    let effects = this.ofAttempt(step);
    for (const modifier of MODIFIERS) {
      if (step[modifier]) effects = MODIFIER_EFFECTS[modifier]?.(effects, step, this.#ofStep) ?? effects;
    }
    return effects;
  };

  #ofAction(step: Step): StepEffects {
    const { action } = step;
    switch (action.kind) {
      case 'call': {
        const callee = this.#plan.find(action.target);
        if (!callee) return NOTHING;
        return callee.kind === 'tool' ? ofCall(step, callee) : this.#cached(callee, () => this.#ofBlock(callee.body));
      }
      case 'steps':
        return step.id === SKILL_ATTEMPT_ID && action.finally ? this.#ofRolledBack(action) : this.#ofBlock(action);
      case 'parallel':
        return action.steps.map(this.#ofStep).reduce(inParallel, NOTHING);
      case 'switch':
      case 'split':
        return action.steps.map(this.#ofStep).reduce(either, NOTHING);
      case 'agent':
      case 'states':
        return looped(action.steps.map(this.#ofStep).reduce(either, NOTHING));
      case 'wait':
        return { ...NOTHING, callsOrWaits: true, firstWait: step };
      case 'check':
        return CHECK;
      case 'approval':
      case 'return':
      case 'say':
      case 'sleep':
      case 'value':
        return NOTHING;
      default:
        return assertNever(action);
    }
  }

  #ofSteps(steps: Step[]): StepEffects {
    return steps.map(this.#ofStep).reduce(inOrder, NOTHING);
  }

  /** The writes in a `finally` are repeated in each attempt, so none of them is lasting. */
  #ofBlock(block: Block): StepEffects {
    const body = this.#ofSteps(block.steps);
    if (!block.finally) return body;
    const { write: cleanup } = this.#ofSteps(block.finally);
    const inThisBlock = body.reliedOnWrite && cleanup && { write: body.reliedOnWrite, cleanup };
    return { ...body, write: body.write ?? cleanup, writeWithCleanup: body.writeWithCleanup ?? inThisBlock };
  }

  /** A failure inside a skill that has a `rollback` reverses everything that the skill did. */
  #ofRolledBack(block: Block): StepEffects {
    return { ...this.#ofSteps(block.steps), checkedWaitAfterWrite: undefined };
  }
}

function ofCall(step: Step, { effect }: Tool): StepEffects {
  if (effect === 'read') return { ...NOTHING, callsOrWaits: true };
  return {
    callsOrWaits: true,
    write: step,
    lastingWrite: step,
    finalLastingWrite: step,
    mayNotWrite: false,
    hasCheck: false,
  };
}
