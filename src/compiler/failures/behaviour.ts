// What a step does, as far as a `retry` or a `fallback` around it is concerned.
import { SKILL_ATTEMPT_ID } from '../../plan/card.ts';
import type { Definition, Tool } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Block, Step, StepAction } from '../../plan/step.ts';

/** A write is *kept* if a later attempt would not make it again, because no undo takes it back first. */
export interface Behaviour {
  /** It may call a tool or wait for an event. */
  reachesOutside: boolean;
  /** A write that it may make. */
  write?: Step;
  /** A write that stays kept when something after this step fails. */
  kept?: Step;
  /** A kept write after which it may reach outside again. */
  reliedOn?: Step;
  /** Such a write in a block whose `finally` writes too. */
  cleanedUp?: { write: Step; cleanup: Step };
  /** It may get to its end without a write. */
  mayNotWrite: boolean;
  /** A kept write that may be its last. */
  lastKept?: Step;
  /** A wait that may come before its first write, and such a wait with a check after it. */
  firstWait?: Step;
  firstCheckedWait?: Step;
  /** A wait that follows a kept write, and such a wait with a check after it. */
  answer?: Answer;
  checkedAnswer?: Answer;
  checks: boolean;
}

export interface Answer {
  write: Step;
  wait: Step;
}

const NOTHING: Behaviour = { reachesOutside: false, mayNotWrite: true, checks: false };
const CHECK: Behaviour = { ...NOTHING, checks: true };
/** A run fails at this depth, so nothing beyond it can happen. */
const MAX_DEPTH = 250;

function inOrder(a: Behaviour, b: Behaviour): Behaviour {
  if (a === NOTHING || b === NOTHING) return a === NOTHING ? b : a;
  const pair = (wait: Step | undefined): Answer | undefined => a.lastKept && wait && { write: a.lastKept, wait };
  const ifUnwritten = (wait: Step | undefined): Step | undefined => (a.mayNotWrite ? wait : undefined);
  return {
    ...either(a, b),
    reliedOn: a.reliedOn ?? (b.reachesOutside ? a.kept : undefined) ?? b.reliedOn,
    mayNotWrite: a.mayNotWrite && b.mayNotWrite,
    lastKept: b.lastKept ?? (b.mayNotWrite ? a.lastKept : undefined),
    firstWait: a.firstWait ?? ifUnwritten(b.firstWait),
    firstCheckedWait: a.firstCheckedWait ?? (b.checks ? a.firstWait : undefined) ?? ifUnwritten(b.firstCheckedWait),
    answer: a.answer ?? pair(b.firstWait) ?? b.answer,
    checkedAnswer: a.checkedAnswer ?? (b.checks ? a.answer : undefined) ?? pair(b.firstCheckedWait) ?? b.checkedAnswer,
  };
}

function either(a: Behaviour, b: Behaviour): Behaviour {
  return {
    reachesOutside: a.reachesOutside || b.reachesOutside,
    write: a.write ?? b.write,
    kept: a.kept ?? b.kept,
    reliedOn: a.reliedOn ?? b.reliedOn,
    cleanedUp: a.cleanedUp ?? b.cleanedUp,
    mayNotWrite: a.mayNotWrite || b.mayNotWrite,
    lastKept: a.lastKept ?? b.lastKept,
    firstWait: a.firstWait ?? b.firstWait,
    firstCheckedWait: a.firstCheckedWait ?? b.firstCheckedWait,
    answer: a.answer ?? b.answer,
    checkedAnswer: a.checkedAnswer ?? b.checkedAnswer,
    checks: a.checks || b.checks,
  };
}

const sideBySide = (a: Behaviour, b: Behaviour): Behaviour => either(inOrder(a, b), inOrder(b, a));
const optional = (one: Behaviour): Behaviour => (one.mayNotWrite ? one : { ...one, mayNotWrite: true });
/** Three rounds are enough to show a write, a wait and a check in any order. */
const looped = (one: Behaviour): Behaviour => optional(inOrder(inOrder(one, optional(one)), optional(one)));

/** Works out behaviours, and each definition's only once. */
export class Behaviours {
  readonly #plan: Plan;
  readonly #known = new Map<Definition | StepAction, Behaviour>();
  #depth = 0;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  /** One attempt of a step. */
  ofAttempt(step: Step): Behaviour {
    const own = this.#once(step.action, () => this.#ofAction(step));
    return step.expect === undefined ? own : inOrder(own, CHECK);
  }

  #once(key: Definition | StepAction, work: () => Behaviour): Behaviour {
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

  readonly #ofStep = (step: Step): Behaviour => {
    if (step.disabled) return NOTHING;
    let all = this.ofAttempt(step);
    if (step.undo) all = { ...all, kept: undefined, lastKept: undefined };
    if (step.repeat) all = looped(all);
    if (step.fallback) all = inOrder(optional(all), optional(this.#ofStep(step.fallback.step)));
    if (step.forEach) all = looped(all);
    return step.if ? optional(all) : all;
  };

  #ofAction(step: Step): Behaviour {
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
        return action.steps.map(this.#ofStep).reduce(sideBySide, NOTHING);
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

  #ofSteps(steps: Step[]): Behaviour {
    return steps.map(this.#ofStep).reduce(inOrder, NOTHING);
  }

  /** The writes of a `finally` are made anew in each attempt, so none of them is kept. */
  #ofBlock(block: Block): Behaviour {
    const body = this.#ofSteps(block.steps);
    if (!block.finally) return body;
    const { write: cleanup } = this.#ofSteps(block.finally);
    const own = body.reliedOn && cleanup && { write: body.reliedOn, cleanup };
    return { ...body, write: body.write ?? cleanup, cleanedUp: body.cleanedUp ?? own };
  }

  /** A failure inside a skill with a rollback takes back all that the skill did. */
  #ofRolledBack(block: Block): Behaviour {
    return { ...this.#ofSteps(block.steps), checkedAnswer: undefined };
  }
}

function ofCall(step: Step, { effect }: Tool): Behaviour {
  if (effect === 'read') return { ...NOTHING, reachesOutside: true };
  return { reachesOutside: true, write: step, kept: step, lastKept: step, mayNotWrite: false, checks: false };
}
