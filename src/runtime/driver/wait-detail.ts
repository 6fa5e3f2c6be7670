// How an open request, and a decision on it, are shown to people.
import type { Outcome } from '../../engine/outcome.ts';
import type { JsonObject } from '../../expr/value.ts';
import type { AnyNote } from '../notes.ts';
import type { Wait, WaitDetail } from '../service.ts';
import { waitId } from '../wait-id.ts';
import { type AnyRun, isWork, type Opened } from './live-run.ts';

export function waitOf(run: AnyRun, opened: Opened): Wait {
  const { request, ordinal } = opened;
  const kind = isWork(request) ? 'sleep' : request.kind;
  return { id: waitId(run.facts.id, ordinal), kind, step: request.site.address, ...detailOf(run, opened) };
}

export function detailOf({ secrets }: AnyRun, opened: Opened): WaitDetail {
  const detail = secrets.scrubData(realDetailOf(opened));
  const events = detail.events?.map((awaited) => ({ ...awaited, key: secrets.scrubber.text(awaited.key) }));
  return events ? { ...detail, events } : detail;
}

function realDetailOf({ request, due }: Opened): WaitDetail {
  const { path } = request.site;
  const limit = 'deadline' in request && request.deadline !== undefined && { deadline: timeOf(request.deadline) };
  switch (request.kind) {
    case 'approval':
      return {
        path,
        message: request.message,
        approvers: request.approvers,
        form: request.form,
        ...request.held,
        ...limit,
      };
    case 'interrupted':
      return {
        path,
        message: request.message,
        approvers: request.approvers,
        tool: request.target.name,
        input: request.input,
      };
    case 'event':
      return { path, message: request.message, events: request.events, ...limit };
    case 'lock':
      return { path, lock: request.name };
    default:
      return { path, until: timeOf(due as number) };
  }
}

/** No later than the last moment that a date can hold. */
const timeOf = (due: number): string => new Date(Math.min(due, 8.64e15)).toISOString();

export function decisionNote(run: AnyRun, { request, ordinal }: Opened, outcome: Outcome): AnyNote {
  const { by, comment } = (outcome.error ? outcome.error.data : outcome.value) as JsonObject;
  const wait = waitId(run.facts.id, ordinal);
  return { site: request.site, type: 'decided', wait, approved: !outcome.error, by, comment } as AnyNote;
}
