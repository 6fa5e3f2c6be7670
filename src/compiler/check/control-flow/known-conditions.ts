// Tracks which `if` conditions are known to hold. This lets a step read the result of an earlier step that has the same
// `if`, without guarding against its absence.
import { type Expr, visitExpr } from '../../../expr/tree.ts';
import type { StepGuard, StepNode, StepTree } from './step-tree.ts';

/** A bit set of the conditions that are known to hold, indexed by their numbers in a `ConditionTable`. */
export type KnownConditions = bigint;

/**
 * For each local name, an id of the place that bound it. Two conditions that read `item` are the same only if the same
 * `for_each` bound it. The entry for `STATE_BINDER` identifies the current part of a state machine.
 */
export type Binders = Readonly<Record<string, string>>;
export const STATE_BINDER = '<state>';

/**
 * Numbers the conditions of a routine, so that two conditions that must have the same value get the same number.
 * Expressions are pure, so this holds when they are written alike and nothing that they read can change in between.
 */
export class ConditionTable {
  readonly #numbers = new Map<string, number>();
  readonly #tree: StepTree;

  constructor(tree: StepTree) {
    this.#tree = tree;
  }

  /** Returns the numbers of the simple conditions that all hold when `condition` evaluates to `outcome`. */
  partsOf(condition: Expr, outcome: boolean, binders: Binders): number[] {
    return conjunctsOf(condition, outcome).map(([expr, value]) => this.#numberOf(expr, value, binders));
  }

  /**
   * Returns what is known once `condition` has evaluated to `outcome`. If that shows that a step has a result, as
   * `steps.a != null` does, then the conditions for running that step held too.
   */
  assume(known: KnownConditions, condition: Expr, outcome: boolean, binders: Binders): KnownConditions {
    const numbers = this.partsOf(condition, outcome, binders);
    for (const [expr, value] of conjunctsOf(condition, outcome)) {
      const id = value ? undefined : stepComparedWithNull(expr);
      let node = id === undefined ? undefined : this.#tree.byId.get(id);
      // A state's conditions were evaluated in an earlier visit, so they may no longer hold.
      if (node && isInStates(node)) continue;
      for (; node; node = node.parent) numbers.push(...(node.guard?.conditions ?? []), ...this.#earlier(node));
    }
    return numbers.reduce((bits, number) => bits | (1n << BigInt(number)), known);
  }

  #earlier({ guard }: StepNode): number[] {
    const numbers: number[] = [];
    for (let link = guard?.earlier; link; link = link.earlier) numbers.push(...link.conditions);
    return numbers;
  }

  #numberOf(expr: Expr, value: boolean, binders: Binders): number {
    let key = `${value} ${JSON.stringify(expr)}`;
    visitExpr(expr, (inner) => {
      if (inner.t === 'name' && Object.hasOwn(binders, inner.name)) key += ` ${binders[inner.name]}`;
      if (inner.t === 'step' && isInStates(this.#tree.byId.get(inner.id))) key += ` ${binders[STATE_BINDER]}`;
    });
    const number = this.#numbers.get(key) ?? this.#numbers.size;
    this.#numbers.set(key, number);
    return number;
  }
}

/** Whether all the conditions of a guard are known to hold. */
export function isGuardMet(guard: StepGuard | undefined, known: KnownConditions): boolean {
  for (let link = guard; link; link = link.earlier) {
    if (!link.conditions.every((number) => (known >> BigInt(number)) & 1n)) return false;
  }
  return guard !== undefined;
}

/** Splits a condition into parts that all hold: a true `a && !b` gives a true `a` and a false `b`. */
function conjunctsOf(expr: Expr, outcome: boolean): [Expr, boolean][] {
  if (expr.t === 'unary' && expr.op === '!') return conjunctsOf(expr.value, !outcome);
  if (expr.t === 'binary' && expr.op === '!=') return [[{ ...expr, op: '==' }, !outcome]];
  if (expr.t === 'logical' && expr.op === (outcome ? '&&' : '||')) {
    return [...conjunctsOf(expr.left, outcome), ...conjunctsOf(expr.right, outcome)];
  }
  return [[expr, outcome]];
}

function stepComparedWithNull(expr: Expr): string | undefined {
  if (expr.t !== 'binary' || expr.op !== '==') return undefined;
  const [step, other] = expr.left.t === 'step' ? [expr.left, expr.right] : [expr.right, expr.left];
  return step.t === 'step' && other.t === 'literal' && other.value === null ? step.id : undefined;
}

function isInStates(node: StepNode | undefined): boolean {
  return node?.parent !== undefined && (node.parent.step.action.kind === 'states' || isInStates(node.parent));
}
