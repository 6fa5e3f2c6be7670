// Converts an open request to the `Wait` that users see, and a person's decision to a timeline event.
import type { Outcome } from '../../engine/outcome.ts';
import type { JsonObject } from '../../expr/value.ts';
import { isWorkRequest, type OpenRequest, type RunInstance } from './run-instance.ts';
import { type RecordedEvent, type Wait, type WaitDetail, waitId } from './runtime.ts';

export function toWait(run: RunInstance, openRequest: OpenRequest): Wait {
  const { request, ordinal } = openRequest;
  const kind = isWorkRequest(request) ? 'sleep' : request.kind;
  return { id: waitId(run.metadata.id, ordinal), kind, step: request.site.address, ...toWaitDetail(run, openRequest) };
}

export function toWaitDetail({ secrets }: RunInstance, openRequest: OpenRequest): WaitDetail {
  const detail = secrets.scrubData(unscrubbedDetail(openRequest));
  const events = detail.events?.map((awaited) => ({ ...awaited, key: secrets.scrubber.text(awaited.key) }));
  return events ? { ...detail, events } : detail;
}

function unscrubbedDetail({ request, due }: OpenRequest): WaitDetail {
  const { path } = request.site;
  const deadline = 'deadline' in request && request.deadline !== undefined && { deadline: toIsoTime(request.deadline) };
  switch (request.kind) {
    case 'approval':
      return {
        path,
        message: request.message,
        approvers: request.approvers,
        form: request.form,
        ...request.held,
        ...deadline,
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
      return { path, message: request.message, events: request.events, ...deadline };
    case 'lock':
      return { path, lock: request.name };
    default:
      return { path, until: toIsoTime(due as number) };
  }
}

/** Formats a time, clamped to the latest one that a `Date` can hold. */
const toIsoTime = (due: number): string => new Date(Math.min(due, 8.64e15)).toISOString();

export function decisionEvent(run: RunInstance, { request, ordinal }: OpenRequest, outcome: Outcome): RecordedEvent {
  const { by, comment } = (outcome.error ? outcome.error.data : outcome.value) as JsonObject;
  const wait = waitId(run.metadata.id, ordinal);
  return { site: request.site, type: 'decided', wait, approved: !outcome.error, by, comment } as RecordedEvent;
}
