// What a step does, as far as a `retry` or a `fallback` around it is concerned.

import type { Definition, Tool } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Block, Step, StepAction } from '../../plan/step.ts';
import { SKILL_ATTEMPT_ID } from '../../plan/step.ts';

/** A write is *kept* if a later attempt would not make it again, because no undo takes it back first. */
export interface StepEffects {
  /** It may call a tool or wait for an event. */
  reachesOutside: boolean;
  /** A write that it may make. */
  write?: Step;
  /** A write that stays kept when something after this step fails. */
  lastingWrite?: Step;
  /** A kept write after which it may reach outside again. */
  reliedOnWrite?: Step;
  /** Such a write in a block whose `finally` writes too. */
  cleanedUp?: { write: Step; cleanup: Step };
  /** It may get to its end without a write. */
  mayNotWrite: boolean;
  /** A kept write that may be its last. */
  finalLastingWrite?: Step;
  /** A wait that may come before its first write, and such a wait with a check after it. */
  firstWait?: Step;
  firstCheckedWait?: Step;
  /** A wait that follows a kept write, and such a wait with a check after it. */
  waitAfterWrite?: WaitAfterWrite;
  checkedWaitAfterWrite?: WaitAfterWrite;
  checks: boolean;
}

export interface WaitAfterWrite {
  write: Step;
  wait: Step;
}

const NOTHING: StepEffects = { reachesOutside: false, mayNotWrite: true, checks: false };
const CHECK: StepEffects = { ...NOTHING, checks: true };
/** A run fails at this depth, so nothing beyond it can happen. */
const MAX_DEPTH = 250;

function inOrder(a: StepEffects, b: StepEffects): StepEffects {
  if (a === NOTHING || b === NOTHING) return a === NOTHING ? b : a;
  const pair = (wait: Step | undefined): WaitAfterWrite | undefined =>
    a.finalLastingWrite && wait && { write: a.finalLastingWrite, wait };
  const ifUnwritten = (wait: Step | undefined): Step | undefined => (a.mayNotWrite ? wait : undefined);
  return {
    ...either(a, b),
    reliedOnWrite: a.reliedOnWrite ?? (b.reachesOutside ? a.lastingWrite : undefined) ?? b.reliedOnWrite,
    mayNotWrite: a.mayNotWrite && b.mayNotWrite,
    finalLastingWrite: b.finalLastingWrite ?? (b.mayNotWrite ? a.finalLastingWrite : undefined),
    firstWait: a.firstWait ?? ifUnwritten(b.firstWait),
    firstCheckedWait: a.firstCheckedWait ?? (b.checks ? a.firstWait : undefined) ?? ifUnwritten(b.firstCheckedWait),
    waitAfterWrite: a.waitAfterWrite ?? pair(b.firstWait) ?? b.waitAfterWrite,
    checkedWaitAfterWrite:
      a.checkedWaitAfterWrite ??
      (b.checks ? a.waitAfterWrite : undefined) ??
      pair(b.firstCheckedWait) ??
      b.checkedWaitAfterWrite,
  };
}

function either(a: StepEffects, b: StepEffects): StepEffects {
  return {
    reachesOutside: a.reachesOutside || b.reachesOutside,
    write: a.write ?? b.write,
    lastingWrite: a.lastingWrite ?? b.lastingWrite,
    reliedOnWrite: a.reliedOnWrite ?? b.reliedOnWrite,
    cleanedUp: a.cleanedUp ?? b.cleanedUp,
    mayNotWrite: a.mayNotWrite || b.mayNotWrite,
    finalLastingWrite: a.finalLastingWrite ?? b.finalLastingWrite,
    firstWait: a.firstWait ?? b.firstWait,
    firstCheckedWait: a.firstCheckedWait ?? b.firstCheckedWait,
    waitAfterWrite: a.waitAfterWrite ?? b.waitAfterWrite,
    checkedWaitAfterWrite: a.checkedWaitAfterWrite ?? b.checkedWaitAfterWrite,
    checks: a.checks || b.checks,
  };
}

const inParallel = (a: StepEffects, b: StepEffects): StepEffects => either(inOrder(a, b), inOrder(b, a));
const optional = (one: StepEffects): StepEffects => (one.mayNotWrite ? one : { ...one, mayNotWrite: true });
/** Three rounds are enough to show a write, a wait and a check in any order. */
const looped = (one: StepEffects): StepEffects => optional(inOrder(inOrder(one, optional(one)), optional(one)));

/** Works out behaviours, and each definition's only once. */
export class EffectAnalysis {
  readonly #plan: Plan;
  readonly #known = new Map<Definition | StepAction, StepEffects>();
  #depth = 0;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  /** One attempt of a step. */
  ofAttempt(step: Step): StepEffects {
    const own = this.#once(step.action, () => this.#ofAction(step));
    return step.expect === undefined ? own : inOrder(own, CHECK);
  }

  #once(key: Definition | StepAction, work: () => StepEffects): StepEffects {
    const known = this.#known.get(key);
    if (known || this.#depth > 2 * MAX_DEPTH) return known ?? NOTHING;
    // A cycle of calls has its own finding.
    this.#known.set(key, NOTHING);
    this.#depth++;
    const behaviour = work();
    this.#depth--;
    this.#known.set(key, behaviour);
    return behaviour;
  }

  readonly #ofStep = (step: Step): StepEffects => {
    if (step.disabled) return NOTHING;
    let all = this.ofAttempt(step);
    if (step.undo) all = { ...all, lastingWrite: undefined, finalLastingWrite: undefined };
    if (step.repeat) all = looped(all);
    if (step.fallback) all = inOrder(optional(all), optional(this.#ofStep(step.fallback.step)));
    if (step.forEach) all = looped(all);
    return step.if ? optional(all) : all;
  };

  #ofAction(step: Step): StepEffects {
    const { action } = step;
    switch (action.kind) {
      case 'call': {
        const callee = this.#plan.find(action.target);
        if (!callee) return NOTHING;
        return callee.kind === 'tool' ? ofCall(step, callee) : this.#once(callee, () => this.#ofBlock(callee.body));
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
        return { ...NOTHING, reachesOutside: true, firstWait: step };
      case 'check':
        return CHECK;
      case 'approval':
      case 'return':
      case 'sleep':
      case 'value':
        return NOTHING;
    }
  }

  #ofSteps(steps: Step[]): StepEffects {
    return steps.map(this.#ofStep).reduce(inOrder, NOTHING);
  }

  /** The writes of a `finally` are made anew in each attempt, so none of them is kept. */
  #ofBlock(block: Block): StepEffects {
    const body = this.#ofSteps(block.steps);
    if (!block.finally) return body;
    const { write: cleanup } = this.#ofSteps(block.finally);
    const own = body.reliedOnWrite && cleanup && { write: body.reliedOnWrite, cleanup };
    return { ...body, write: body.write ?? cleanup, cleanedUp: body.cleanedUp ?? own };
  }

  /** A failure inside a skill with a rollback takes back all that the skill did. */
  #ofRolledBack(block: Block): StepEffects {
    return { ...this.#ofSteps(block.steps), checkedWaitAfterWrite: undefined };
  }
}

function ofCall(step: Step, { effect }: Tool): StepEffects {
  if (effect === 'read') return { ...NOTHING, reachesOutside: true };
  return {
    reachesOutside: true,
    write: step,
    lastingWrite: step,
    finalLastingWrite: step,
    mayNotWrite: false,
    checks: false,
  };
}
