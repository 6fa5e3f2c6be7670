// Who may decide a wait, and who may start a definition directly.
import { parseActor } from '../../plan/actor.ts';
import { CallGraph } from '../../plan/call-graph.ts';
import { chatOf, type Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { refKey } from '../../plan/reference.ts';
import type { ActionKind } from '../../plan/step.ts';
import { allSteps } from '../../plan/walk.ts';
import type { Actor, Run, Wait } from './runtime.ts';

/** Whether a step of each kind holds its run until a person or another system responds. */
const WAITS_FOR_RESPONSE: Record<ActionKind, boolean> = {
  approval: true,
  wait: true,
  call: false,
  agent: false,
  value: false,
  steps: false,
  parallel: false,
  switch: false,
  split: false,
  states: false,
  say: false,
  sleep: false,
  check: false,
  return: false,
};

/** Who started a run, and for whom. */
export type RunStarter = Pick<Run, 'actor' | 'user'>;

/** Returns why the actor may not approve (or reject) a wait of a run, or undefined if they may. */
export function whyCannotDecide(
  actor: Actor,
  isApproving: boolean,
  run: RunStarter,
  { kind, approvers }: Pick<Wait, 'kind' | 'approvers'>,
): string | undefined {
  if (actor.administrator) return undefined;
  const isInterrupted = kind === 'interrupted';
  const mayDecideInterrupted = isInterrupted && actor.cancels === true;
  if (actor.decides === false && !mayDecideInterrupted) return `${actor.name} may not decide waits.`;
  if (isApproving && actor.name === parseActor(run.actor).person)
    return `${actor.name} started this run, so someone else must approve it.`;
  if (isApproving && actor.name === run.user)
    return `${actor.name} is the user of this run, so someone else must approve it.`;
  // Anyone may decide an approval that names no role. An interrupted call without roles needs the right `cancel`.
  if (mayDecideInterrupted || (approvers ? approvers.some((role) => actor.roles?.includes(role)) : !isInterrupted))
    return undefined;
  const roles = approvers?.join(', ');
  if (!isInterrupted) return `${actor.name} has none of the roles that decide this: ${roles}.`;
  const needed = roles ? `one of the roles ${roles}, or the right \`cancel\`` : 'the right `cancel`';
  return `${actor.name} may not decide this interrupted call. That needs ${needed}.`;
}

export function mayApprove(actor: Actor, run: RunStarter, wait: Wait): boolean {
  return needsHumanDecision(wait) && !whyCannotDecide(actor, true, run, wait);
}

export function needsHumanDecision({ kind }: { kind: string }): boolean {
  return kind === 'approval' || kind === 'interrupted';
}

const callGraphs = new WeakMap<Plan, CallGraph>();

export function callGraphOf(plan: Plan): CallGraph {
  const graph = callGraphs.get(plan) ?? new CallGraph(plan.definitions());
  callGraphs.set(plan, graph);
  return graph;
}

/**
 * Returns why the actor may not start the definition, or undefined if they may. Starting a definition directly bypasses
 * the approvals and checks that its callers put before it, so by default only an administrator may start one that has
 * callers.
 */
export function whyCannotStart(plan: Plan, target: Definition, actor: Actor): string | undefined {
  if (actor.administrator) return undefined;
  const refused = `${actor.name} may not start the ${target.kind} ${target.name}`;
  if ('starters' in target && target.starters) {
    if (target.starters.some((role) => actor.roles?.includes(role))) return undefined;
    return `${refused}. That needs ${[...target.starters.map((role) => `the role ${role}`), 'an administrator'].join(' or ')}.`;
  }
  if (callGraphOf(plan).callsTo(target).length === 0) return undefined;
  // A skill's `when` invites a model to pick it, but that must not bypass an approval or an event in one of its
  // callers.
  if (target.kind === 'skill' && target.when && !isGuarded(plan, target)) return undefined;
  const remedy =
    target.kind === 'workflow' || chatOf(target) ? ', or one of the roles that it lists under `starters`' : '';
  return `${refused} on its own, because another definition calls it. That needs an administrator${remedy}.`;
}

/** Whether a caller of the skill lists `starters`, or waits for a person or an event anywhere outside the skill. */
function isGuarded(plan: Plan, skill: Definition): boolean {
  const graph = callGraphOf(plan);
  const callers = graph.callersOf(skill);
  const inside = new Set([skill, ...graph.calleesOf(skill)].map(refKey));
  const waits = (definition: Definition): boolean =>
    allSteps(definition).some(({ action }) => WAITS_FOR_RESPONSE[action.kind]);
  const find = (refs: typeof callers): Definition[] => refs.flatMap((ref) => plan.find(ref) ?? []);
  return (
    find(callers).some((one) => ('starters' in one && one.starters) || waits(one)) ||
    find(graph.calleesOf(...callers)).some((one) => !inside.has(refKey(one)) && waits(one))
  );
}
