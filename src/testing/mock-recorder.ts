// Converts the journal of a real run to mocks.
import type { Reply } from '../engine/agent/messages.ts';
import { type ConversationHead, turnLockOf } from '../engine/chat/conversation.ts';
import type { HostRequest, RequestOf } from '../engine/host.ts';
import { INTERRUPTED, type Outcome } from '../engine/outcome.ts';
import type { RunEvent, StepSite } from '../engine/run-event.ts';
import type { AgentAction } from '../plan/agent.ts';
import { addToGroup } from '../plan/collections.ts';
import { showDuration } from '../plan/duration.ts';
import type { Mock } from '../plan/format/test.ts';
import { modelIn } from '../plan/model.ts';
import type { Plan } from '../plan/plan.ts';
import { CHAT_TURN_ID } from '../plan/step.ts';
import type { ReplayedEntry } from '../runtime/embedded/driver/replay.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import { TEST_CONVERSATION } from './memory-conversation.ts';
import { replyToMock } from './model-mocks.ts';
import { mockSiteOf } from './trace.ts';
import type { Scenario } from './virtual-host.ts';

/** A mock must match its schema, so a real result that did not match is recorded as the failure that it caused. */
const INVALID_OUTPUT: Outcome = {
  error: { code: 'invalid_output', message: 'The result did not fit its schema.', uncertain: true },
};

/**
 * The mock for an open request. It joins its list when the request opens, and stays `after: never` until the response.
 */
interface PendingMock {
  mock: Mock;
  openedAt: number;
}

/** Collects every response in a run's journal, with its timing, as the mocks, locks and cancellations of a scenario. */
export class MockRecorder {
  readonly events: RunEvent[] = [];
  /** The stored conversation as it was before the run's message. */
  firstHead: ConversationHead | undefined;
  readonly #plan: Plan;
  readonly #environment: string | null;
  readonly #start: number;
  readonly #mocks = new Map<string, Mock[]>();
  readonly #locks = new Map<string, string>();
  /** The latest request at each step path. */
  readonly #pending = new Map<string, PendingMock>();
  readonly #cancellations: string[] = [];
  #hasStarted = false;

  constructor(plan: Plan, environment: string | null, start: number) {
    this.#plan = plan;
    this.#environment = environment;
    this.#start = start;
  }

  add({ to, outcome, at, effects }: ReplayedEntry): void {
    if (to) this.#answer(to.request, outcome, at);
    else if (this.#hasStarted) this.#cancellations.push(showDuration(Math.max(1, at - this.#start)));
    this.#hasStarted = true;
    for (const event of effects.events as RunEvent[]) this.events.push(event);
    for (const change of effects.changes) if (change.type === 'opened') this.#open(change.openRequest.request, at);
  }

  toScenario(): Pick<Scenario, 'mocks' | 'locks' | 'cancel_after'> {
    const [mocks, locks] = [Object.fromEntries(this.#mocks), Object.fromEntries(this.#locks)];
    const times = this.#cancellations;
    return { mocks, locks, cancel_after: times.length > 1 ? times : times[0] };
  }

  #open(request: HostRequest, at: number): void {
    switch (request.kind) {
      case 'call':
      case 'approval':
      case 'event':
      case 'model':
        this.#addPending(mockSiteOf(request), at);
        break;
      case 'lock':
        if (!this.#locks.has(lockNameOf(request))) this.#locks.set(lockNameOf(request), 'never');
        break;
      case 'conversation':
      case 'interrupted':
      case 'timer':
      case 'rate':
        break;
      default:
        request satisfies never;
    }
  }

  #answer(request: HostRequest, outcome: Outcome, at: number): void {
    const { kind } = request;
    const site = mockSiteOf(request);
    if (kind === 'call') {
      // A call cannot outlast its timeout, so any further time passed while no process was running.
      const maxDelay = outcome.error?.code === INTERRUPTED.error?.code ? 0 : request.tool.timeout;
      const isValid = outcome.error || validateWithDefaults(request.tool.output ?? true, outcome.value ?? null).ok;
      this.#completePending(site, mockOf(isValid ? outcome : INVALID_OUTPUT), at, maxDelay);
    } else if (kind === 'model') {
      const turn = outcome.error
        ? mockOf(outcome)
        : replyToMock(site.step.action as AgentAction, outcome.value as Reply);
      // A real reply may stream for longer than its model may be silent, but a mocked one comes all at once.
      const model = modelIn(this.#plan.settings.models, request.modelRequest.model, this.#environment);
      this.#completePending(site, turn, at, model.idleTimeout ?? model.timeout);
    } else if (kind === 'approval' || kind === 'event') this.#completePending(site, mockOf(outcome), at);
    else if (kind === 'interrupted' && outcome.error) {
      this.#addPending(site, at);
      this.#completePending(site, mockOf(outcome), at);
    } else if (kind === 'lock' && this.#locks.get(lockNameOf(request)) === 'never') {
      this.#locks.set(lockNameOf(request), outcome.error ? 'deadlock' : showDuration(at - this.#start));
    } else if (kind === 'conversation' && !outcome.error) this.firstHead ??= outcome.value as ConversationHead;
  }

  #addPending({ path }: StepSite, at: number): void {
    const mock: Mock = { after: 'never' };
    this.#pending.set(path, { mock, openedAt: at });
    addToGroup(this.#mocks, path, mock);
  }

  #completePending({ path }: StepSite, answer: Mock, at: number, maxDelay = Number.POSITIVE_INFINITY): void {
    const { mock, openedAt } = this.#pending.get(path) as PendingMock;
    Object.assign(mock, answer, { after: showDuration(Math.min(at - openedAt, maxDelay)) });
  }
}

function lockNameOf({ name, site }: RequestOf<'lock'>): string {
  return site.step.id === CHAT_TURN_ID ? turnLockOf(TEST_CONVERSATION) : name;
}

function mockOf(outcome: Outcome): Mock {
  if (!outcome.error) return { output: outcome.value ?? null };
  const { code, message, data, uncertain = false } = outcome.error;
  return { error: { code, message, data, uncertain } };
}
