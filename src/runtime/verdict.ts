// The rules for deciding a wait, whatever keeps the run.
import type { Outcome } from '../engine/outcome.ts';
import type { Json } from '../expr/value.ts';
import type { Plan } from '../plan/plan.ts';
import type { Schema } from '../plan/reference.ts';
import { admitValue, requireFit } from './admission.ts';
import { isForPerson, whyForbidden } from './authority.ts';
import { Refusal } from './refusal.ts';
import type { Actor, Decision, Run, Wait } from './service.ts';
import type { TimelineEntry } from './timeline.ts';

export interface Verdict {
  approved: boolean;
  actor: Actor;
  comment: string | null;
  data: Json | undefined;
}

export function admitVerdict(plan: Plan, approved: boolean, { actor, comment, data: given }: Decision): Verdict {
  const data = given === undefined ? undefined : admitValue(plan, "The form's data", given);
  if (typeof (comment ?? '') !== 'string') throw new Refusal('invalid', 'The comment must be text.');
  return { approved, actor, comment: comment ?? null, data };
}

export function requireDecidable(id: string, kind: string): void {
  if (!isForPerson({ kind }))
    throw new Refusal('invalid', `The wait ${id} is of kind ${kind}, which no person decides.`);
}

/** The answer to the wait, if this actor may give it. */
export function answerOf(verdict: Verdict, starter: string, wait: Pick<Wait, 'kind' | 'approvers' | 'form'>): Outcome {
  const forbidden = whyForbidden(verdict.actor, verdict.approved, starter, wait);
  if (forbidden) throw new Refusal('forbidden', forbidden);
  return outcomeOf(verdict, wait.form as Schema | undefined);
}

function outcomeOf({ approved, actor, comment, data }: Verdict, form: Schema | undefined): Outcome {
  const by = actor.name;
  if (!approved) {
    const message = comment ? `Rejected by ${by}: ${comment}` : `Rejected by ${by}.`;
    return { error: { code: 'rejected', message, data: { by, comment } } };
  }
  if (form !== undefined) {
    return {
      value: { by, comment, data: requireFit(form, data === undefined ? {} : data, 'Invalid data for the form') },
    };
  }
  if (data !== undefined && data !== null) throw new Refusal('invalid', 'This wait has no form, so it takes no data.');
  return { value: { by, comment, data: null } };
}

export function notAWait(run: Run): Refusal {
  return new Refusal('invalid', `${run.id} is a run, not a wait. ${choices(run)}`);
}

export function whyNotOpen(run: Run, timeline: TimelineEntry[], id: string): Refusal {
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
    : new Refusal('unknown', `There is no wait ${id}. ${choices(run)}`);
}

function choices({ waiting }: Run): string {
  const open = waiting.filter(isForPerson);
  const listed = open.slice(0, 10).map(({ id, path }) => `${id} (${path})`);
  return open.length > 0 ? `To be decided: ${listed.join(', ')}.` : 'The run has nothing to be decided.';
}
