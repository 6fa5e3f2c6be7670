// What each request of the interpreter asks of the workflow.
import type { RequestOf } from '../../engine/host.ts';
import { isRepeatable } from '../../plan/definition.ts';
import type { LiveRun, Opened } from '../../runtime/driver/live-run.ts';
import type { Release } from '../../runtime/releases/release.ts';
import { eventDesk, LOCKS, rateDesk } from '../desks.ts';
import { bytesOf } from '../payload.ts';
import { type DeskAddress, type Errand, type Letter, type Order, PAST_LIMIT, VALUE_LIMIT } from '../protocol.ts';

const LONGEST_LOCK = 1_000;

export type PlannedRun = LiveRun<Pick<Release, 'id' | 'plan'>>;

export const letter = (desk: DeskAddress, message: Letter['message']): Order => ({
  do: 'send',
  letter: { desk, message },
});

/** A call's order is made only when its turn comes, and a wait for a person needs none. */
export function ordersToOpen(live: PlannedRun, { request, ordinal }: Opened): Order[] {
  const run = live.facts.id;
  switch (request.kind) {
    case 'timer':
      return [{ do: 'time', ordinal, due: request.due }];
    case 'lock': {
      const { name, key, holding, isCleanup } = request;
      if (name.length > LONGEST_LOCK)
        return [pastLimit(ordinal, `On Temporal a lock's name has at most ${LONGEST_LOCK} characters.`)];
      return [letter(LOCKS, { kind: 'claim', run, ordinal, name, key, holding, isCleanup })];
    }
    case 'rate':
      return [letter(rateDesk(request.tool), { kind: 'join', run, ordinal, rate: request.rate })];
    case 'event':
      return request.events.map((each, choice) => letter(eventDesk(each), { kind: 'listen', run, ordinal, choice }));
    default:
      return [];
  }
}

/** `took` is the event that has ended a wait. */
export function ordersToClose(
  run: string,
  { request, ordinal }: Opened,
  took?: { choice: number; seq: number },
): Order[] {
  switch (request.kind) {
    case 'lock':
      return [orderToUnlock(run, request.key)];
    case 'rate':
      return [letter(rateDesk(request.tool), { kind: 'leave', run, ordinal })];
    case 'event':
      return request.events.map((each, choice) =>
        letter(eventDesk(each), {
          kind: 'leave',
          run,
          ordinal,
          choice,
          took: took?.choice === choice ? took.seq : undefined,
        }),
      );
    default:
      return [{ do: 'stop', ordinal }];
  }
}

export function orderToUnlock(run: string, key: string): Order {
  return letter(LOCKS, { kind: 'leave', run, key });
}

export function callOrder(live: PlannedRun, request: RequestOf<'call' | 'model'>, ordinal: number): Order {
  const site = { target: live.target, step: request.site.address };
  const errand: Errand = { release: live.release.id, environment: live.environment, run: live.facts, site };
  const isCall = request.kind === 'call';
  let input: unknown = isCall ? undefined : request.question;
  if (isCall) {
    const stored = live.secrets.scrubber.inputWithReferences(request.input);
    input = stored.input;
    const { tool, attempt, identity, caller, approved } = request;
    errand.call = {
      tool: tool.name,
      attempt,
      identity,
      caller,
      approved: [...approved],
      references: stored.references,
    };
    if (live.wasSetAside(request)) errand.call.wasSetAside = true;
  }
  const bytes = bytesOf([input, errand]);
  if (bytes <= VALUE_LIMIT) {
    return { do: 'call', ordinal, input, errand, bytes, repeatable: !isCall || isRepeatable(request.tool) };
  }
  const what = isCall ? `The input of ${request.tool.name}` : 'The conversation';
  return pastLimit(ordinal, `${what} ${PAST_LIMIT}.`);
}

function pastLimit(ordinal: number, message: string): Order {
  return { do: 'answer', ordinal, outcome: { error: { code: 'limit', message } } };
}
