import { type Expr, visitExpr } from '../../../expr/tree.ts';
import type { StepGuard, StepNode, StepTree } from './step-tree.ts';

/** The conditions known to hold, a bit for each. */
export type KnownConditions = bigint;

/** For each local name, what bound it. Under `STATE_BINDER`, the part of a state machine that is running. */
export type Binders = Readonly<Record<string, string>>;
export const STATE_BINDER = '<state>';

/**
 * Numbers the conditions of a routine, so that two that must have the same value have the same number. Expressions are
 * pure, so that is so where they are written alike and nothing that they read can have changed in between.
 */
export class ConditionTable {
  readonly #numbers = new Map<string, number>();
  readonly #outline: StepTree;

  constructor(outline: StepTree) {
    this.#outline = outline;
  }

  /** The simple conditions that together say that `condition` came out as `outcome`. */
  partsOf(condition: Expr, outcome: boolean, binders: Binders): number[] {
    return conjunctsOf(condition, outcome).map(([expr, value]) => this.#numberOf(expr, value, binders));
  }

  /** What is known once `condition` has come out as `outcome`. A step that has a result has passed its guards. */
  assume(known: KnownConditions, condition: Expr, outcome: boolean, binders: Binders): KnownConditions {
    const numbers = this.partsOf(condition, outcome, binders);
    for (const [expr, value] of conjunctsOf(condition, outcome)) {
      const id = value ? undefined : stepComparedWithNull(expr);
      let node = id === undefined ? undefined : this.#outline.byId.get(id);
      // The guards of a state were judged in some earlier visit.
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
      if (inner.t === 'step' && isInStates(this.#outline.byId.get(inner.id))) key += ` ${binders[STATE_BINDER]}`;
    });
    const number = this.#numbers.get(key) ?? this.#numbers.size;
    this.#numbers.set(key, number);
    return number;
  }
}

export function isGuardMet(guard: StepGuard | undefined, known: KnownConditions): boolean {
  for (let link = guard; link; link = link.earlier) {
    if (!link.conditions.every((number) => (known >> BigInt(number)) & 1n)) return false;
  }
  return guard !== undefined;
}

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
