import type { Expr } from '../expr/tree.ts';
import type { Effect, Tool } from './definition.ts';

/** From the strongest to the weakest. */
export const DECISIONS = ['deny', 'approve', 'allow'] as const;
export type Decision = (typeof DECISIONS)[number];

export interface Policy {
  name: string;
  /** The names and globs as written, and one regular expression for them all. */
  tools?: { written: string[]; pattern: string };
  effects?: Effect[];
  /** The tools that it covers only because they succeed one that it names. */
  successors: string[];
  /** Reads `input`, `vars`, `run` and `caller`. */
  if?: Expr;
  decision: Decision;
  approvers?: string[];
  reason?: string;
}

/** Whether a policy judges the calls of a tool, which may be of another release. */
export function policyCovers({ tools, effects, successors }: Policy, { name, effect }: Tool): boolean {
  const isNamed = !tools || new RegExp(tools.pattern).test(name);
  return (isNamed && (!effects || effects.includes(effect))) || successors.includes(name);
}
