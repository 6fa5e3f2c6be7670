import { parseActor } from '../../plan/actor.ts';
import type { Actor, Wait } from './runtime.ts';

/** Why this actor may not approve, or reject, a wait of a run that `starter` began. Undefined if they may. */
export function whyCannotDecide(
  actor: Actor,
  approves: boolean,
  starter: string,
  { kind, approvers }: Pick<Wait, 'kind' | 'approvers'>,
): string | undefined {
  if (actor.administrator) return undefined;
  const isInterrupted = kind === 'interrupted';
  const isOperator = isInterrupted && actor.cancels === true;
  if (actor.decides === false && !isOperator) return `${actor.name} may not decide waits.`;
  if (approves && actor.name === parseActor(starter).person)
    return `${actor.name} started this run, so someone else must approve it.`;
  // An approval that names no role is open to all. To repeat a call that no role vouched for is not.
  if (isOperator || (approvers ? approvers.some((role) => actor.roles?.includes(role)) : !isInterrupted))
    return undefined;
  const roles = approvers?.join(', ');
  if (!isInterrupted) return `${actor.name} has none of the roles that decide this: ${roles}.`;
  const needed = roles ? `one of the roles ${roles}, or the right \`cancel\`` : 'the right `cancel`';
  return `${actor.name} may not decide this interrupted call. That needs ${needed}.`;
}

export function mayApprove(actor: Actor, starter: string, wait: Wait): boolean {
  return needsHumanDecision(wait) && !whyCannotDecide(actor, true, starter, wait);
}

export function needsHumanDecision({ kind }: { kind: string }): boolean {
  return kind === 'approval' || kind === 'interrupted';
}
