// Lists the expressions in a step or a definition, for the analyses that must see all of them.
import { childrenOf, type Expr } from '../expr/tree.ts';
import { assertNever } from '../expr/value.ts';
import { chatOf, type Definition, expressionsOfRequest, type Implementation } from './definition.ts';
import type { Modifier, Step, StepAction } from './step.ts';
import { expressionsOfTrigger, triggersOf } from './trigger.ts';
import { allSteps } from './walk.ts';

/** Every expression of a definition, with the id of the step that holds it. */
export function expressionsIn(definition: Definition): { expr: Expr; step?: string }[] {
  const outsideSteps = expressionsOutsideSteps(definition).flatMap((expr) => (expr ? [{ expr }] : []));
  return [
    ...outsideSteps,
    ...allSteps(definition).flatMap((step) => expressionsOf(step).map((expr) => ({ expr, step: step.id }))),
  ];
}

function expressionsOutsideSteps(definition: Definition): (Expr | undefined)[] {
  switch (definition.kind) {
    case 'tool':
      return [definition.lock, ...expressionsOfImplementation(definition.implementation)];
    case 'skill':
    case 'workflow':
    case 'agent':
      return [
        definition.body.result,
        chatOf(definition)?.remember,
        ...triggersOf(definition).flatMap(expressionsOfTrigger),
      ];
  }
}

function expressionsOfImplementation(implementation: Implementation): (Expr | undefined)[] {
  switch (implementation.via) {
    case 'http':
      return expressionsOfRequest(implementation);
    case 'handler':
    case 'command':
    case 'mcp':
      return [];
    default:
      return assertNever(implementation);
  }
}

/** How to get the expressions of each modifier. It is null for a modifier that has none of its own. */
const MODIFIER_EXPRESSIONS: Record<Modifier, ((step: Step) => (Expr | undefined)[]) | null> = {
  disabled: null,
  if: (step) => [step.if],
  forEach: ({ forEach }) => [forEach?.items],
  lock: ({ lock }) => [lock],
  fallback: null,
  repeat: ({ repeat }) => [repeat?.from, repeat?.until],
  retry: null,
  timeout: null,
  expect: null,
  undo: null,
  message: ({ message }) => [message],
  after: null,
  weight: null,
  next: ({ next = [] }) => next.map((transition) => transition.if),
};

const EXPRESSION_READERS = Object.values(MODIFIER_EXPRESSIONS).filter((read) => read !== null);

/** A step's own expressions, without those of the steps inside it. */
export function expressionsOf(step: Step): Expr[] {
  const expressions: (Expr | undefined)[] = [];
  for (const read of EXPRESSION_READERS) {
    for (const expr of read(step)) expressions.push(expr);
  }
  return expressions.concat(expressionsOfAction(step.action)).filter((expr) => expr !== undefined);
}

function expressionsOfAction(action: StepAction): (Expr | undefined)[] {
  switch (action.kind) {
    case 'call':
      return [action.with];
    case 'agent':
      return [action.with, action.instructions, ...(action.constraints ?? []), action.prompt];
    case 'value':
    case 'return':
      return [action.value];
    case 'steps':
      return [action.result];
    case 'split':
      return [action.by];
    case 'approval':
      return [action.message];
    case 'wait':
      return action.events.map((event) => event.key);
    case 'say':
      return [action.text];
    case 'check':
      return [action.condition];
    case 'parallel':
    case 'switch':
    case 'states':
    case 'sleep':
      return [];
    default:
      return assertNever(action);
  }
}

/**
 * Which of these variables an expression reads. Reading `vars` as a whole, or by a computed key, counts as all of them.
 */
export function varsRead(expr: Expr, candidates: Set<string>): string[] {
  const isVars = (node: Expr): boolean => node.t === 'name' && node.name === 'vars';
  const only = (name: string): string[] => (candidates.has(name) ? [name] : []);
  if (isVars(expr)) return [...candidates];
  if (expr.t === 'member' && isVars(expr.object)) return only(expr.name);
  if (expr.t === 'index' && isVars(expr.object) && expr.index.t === 'literal') return only(String(expr.index.value));
  return childrenOf(expr).flatMap((child) => varsRead(child, candidates));
}
