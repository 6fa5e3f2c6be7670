// Chooses between the active release and the candidate for a new run.
import { hash, randomUUID } from 'node:crypto';
import type { Plan } from '../../../plan/plan.ts';
import { Refusal } from '../refusal.ts';
import type { Candidate } from '../releases/deployment.ts';
import type { StartRequest } from '../runtime.ts';
import type { StartDefaults } from '../start.ts';
import { findStartTarget, validateStart } from '../validation.ts';

type WithPlan<T> = T & { plan: Plan };

/**
 * Returns the release that a run starts on. Only a request that both releases accept is divided between them, and
 * counts for their comparison. So a rollout refuses no request that the active release would take.
 */
export function routeStart(
  active: WithPlan<StartDefaults>,
  candidate: WithPlan<Candidate> | undefined,
  request: StartRequest,
): WithPlan<StartDefaults> {
  if (!candidate || refusalOf(() => validateStart(candidate.plan, request))) {
    // The candidate's own refusal says more about a definition that only it has than that the name is unknown.
    const isNew = candidate && !hasTarget(active.plan, request) && hasTarget(candidate.plan, request);
    return isNew ? candidate : active;
  }
  if (!hasTarget(active.plan, request)) return candidate;
  // What the active release refuses stays refused, since the candidate's wider `starters` are not yet in force.
  validateStart(active.plan, request);
  return { ...(isInShare(candidate, request) ? candidate : active), rolloutId: candidate.rollout.id };
}

/** Someone who is in a share stays in it when it is raised. Another candidate gets other people. */
function isInShare({ release, rollout }: Candidate, { actor, chat, key, receipt }: StartRequest): boolean {
  const person = personOf({ actor: actor.name, user: actor.user, conversation: chat?.conversation });
  const position = hash('sha256', `${release} ${person ?? key ?? receipt ?? randomUUID()}`, 'buffer').readUInt32BE();
  return position / 2 ** 32 < rollout.share / 100;
}

/**
 * Identifies the user or else the conversation of a run, whose runs all start on one release. An actor is not enough,
 * since one back end may start every run.
 */
export function personOf({
  actor,
  user,
  conversation,
}: {
  actor: string;
  user?: string;
  conversation?: string;
}): string | undefined {
  if (user !== undefined) return JSON.stringify([user]);
  return conversation === undefined ? undefined : JSON.stringify([actor, conversation]);
}

function hasTarget(plan: Plan, request: StartRequest): boolean {
  return refusalOf(() => findStartTarget(plan, request))?.reason !== 'unknown';
}

function refusalOf(check: () => unknown): Refusal | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
