// The rules for approving or rejecting a wait, which are the same on every host.
import type { Outcome } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Schema } from '../../plan/reference.ts';
import { needsHumanDecision, type RunStarter, whyCannotDecide } from './authorization.ts';
import { Refusal } from './refusal.ts';
import type { Actor, Run, TimelineEntry, Wait, WaitDecision } from './runtime.ts';
import { requireSchemaMatch, validateValue } from './validation.ts';

/** An approval or a rejection whose comment and form data have been checked to be JSON. */
export interface ValidDecision {
  approved: boolean;
  actor: Actor;
  comment: string | null;
  data: Json | undefined;
}

export function validateDecision(
  plan: Plan,
  approved: boolean,
  { actor, comment, data: given }: WaitDecision,
): ValidDecision {
  const data = given === undefined ? undefined : validateValue(plan, "The form's data", given);
  if (typeof (comment ?? '') !== 'string') throw new Refusal('invalid', 'The comment must be text.');
  return { approved, actor, comment: comment ?? null, data };
}

export function requireDecidable(id: string, kind: string): void {
  if (!needsHumanDecision({ kind }))
    throw new Refusal('invalid', `The wait ${id} is of kind ${kind}, which no person decides.`);
}

/**
 * Returns the outcome that answers the wait. Throws if the actor may not decide it, or the data does not match its
 * form.
 */
export function authorizeDecision(
  decision: ValidDecision,
  starter: RunStarter,
  wait: Pick<Wait, 'kind' | 'approvers' | 'form'>,
): Outcome {
  const forbidden = whyCannotDecide(decision.actor, decision.approved, starter, wait);
  if (forbidden) throw new Refusal('forbidden', forbidden);
  return outcomeOf(decision, wait.form as Schema | undefined);
}

function outcomeOf({ approved, actor, comment, data }: ValidDecision, form: Schema | undefined): Outcome {
  const by = actor.name;
  if (!approved) {
    const message = comment ? `Rejected by ${by}: ${comment}` : `Rejected by ${by}.`;
    return { error: { code: 'rejected', message, data: { by, comment } } };
  }
  if (form !== undefined) {
    return {
      value: {
        by,
        comment,
        data: requireSchemaMatch(form, data === undefined ? {} : data, 'Invalid data for the form'),
      },
    };
  }
  if (data !== undefined && data !== null) throw new Refusal('invalid', 'This wait has no form, so it takes no data.');
  return { value: { by, comment, data: null } };
}

export function notAWaitError(run: Run): Refusal {
  return new Refusal('invalid', `${run.id} is a run, not a wait. ${describeOpenDecisions(run)}`);
}

/**
 * Explains from the timeline why a wait cannot be decided: it was decided already, it was withdrawn, or it never
 * existed.
 */
export function waitNotOpenError(run: Run, timeline: TimelineEntry[], id: string): Refusal {
  let wasOpened = false;
  for (const entry of timeline) {
    if (entry.type === 'waiting' && entry.wait.id === id) wasOpened = true;
    if (entry.type !== 'decided' || entry.wait !== id) continue;
    return new Refusal(
      'conflict',
      `The wait ${id} was already ${entry.approved ? 'approved' : 'rejected'} by ${entry.by}.`,
    );
  }
  return wasOpened
    ? new Refusal('conflict', `The wait ${id} is no longer open. The run's status is ${run.status}.`)
    : new Refusal('unknown', `There is no wait ${id}. ${describeOpenDecisions(run)}`);
}

function describeOpenDecisions({ waiting }: Run): string {
  const open = waiting.filter(needsHumanDecision);
  const listed = open.slice(0, 10).map(({ id, path }) => `${id} (${path})`);
  return open.length > 0 ? `To be decided: ${listed.join(', ')}.` : 'The run has nothing to be decided.';
}
