import { childrenOf, type Expr } from '../expr/tree.ts';
import type { Definition } from './definition.ts';
import type { Step, StepAction } from './step.ts';
import { expressionsOfTrigger, triggersOf } from './trigger.ts';
import { allSteps } from './walk.ts';

/** Every expression of a definition, with the id of the step that holds it. */
export function expressionsIn(definition: Definition): { expr: Expr; step?: string }[] {
  const own = ownExpressions(definition).flatMap((expr) => (expr ? [{ expr }] : []));
  return [
    ...own,
    ...allSteps(definition).flatMap((step) => expressionsOf(step).map((expr) => ({ expr, step: step.id }))),
  ];
}

function ownExpressions(definition: Definition): (Expr | undefined)[] {
  switch (definition.kind) {
    case 'tool': {
      const { implementation: run, lock } = definition;
      return run.via === 'http' ? [lock, run.url, run.query, run.headers, run.json, run.form] : [lock];
    }
    case 'skill':
    case 'workflow':
    case 'agent':
      return [definition.body.result, ...triggersOf(definition).flatMap(expressionsOfTrigger)];
  }
}

/** Which of these variables an expression reads. `vars` as a whole, or by a computed key, may be any of them. */
export function varsRead(expr: Expr, among: Set<string>): string[] {
  const isVars = (node: Expr): boolean => node.t === 'name' && node.name === 'vars';
  const only = (name: string): string[] => (among.has(name) ? [name] : []);
  if (isVars(expr)) return [...among];
  if (expr.t === 'member' && isVars(expr.object)) return only(expr.name);
  if (expr.t === 'index' && isVars(expr.object) && expr.index.t === 'literal') return only(String(expr.index.value));
  return childrenOf(expr).flatMap((child) => varsRead(child, among));
}

/** A step's own expressions, without those of the steps inside it. */
export function expressionsOf(step: Step): Expr[] {
  return [
    step.if,
    step.forEach?.items,
    step.lock,
    step.repeat?.from,
    step.repeat?.until,
    step.message,
    ...(step.next ?? []).map((transition) => transition.if),
    ...expressionsOfAction(step.action),
  ].filter((expr) => expr !== undefined);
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
    case 'check':
      return [action.condition];
    case 'parallel':
    case 'switch':
    case 'states':
    case 'sleep':
      return [];
  }
}
