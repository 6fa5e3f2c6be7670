// The host that tests run on. It answers the interpreter's requests from mocks, on a virtual clock.
import { EMPTY_CONVERSATION } from '../engine/chat/conversation.ts';
import { Execution } from '../engine/execution.ts';
import type { Host, HostRequest, MockedOutcome, RequestOf } from '../engine/host.ts';
import type { RunMetadata } from '../engine/machine.ts';
import type { Outcome } from '../engine/outcome.ts';
import type { RunEvent, StepSite } from '../engine/run-event.ts';
import { assertNever, type JsonObject, ownField } from '../expr/value.ts';
import { parseActor } from '../plan/actor.ts';
import type { Mock, TestCase } from '../plan/format/test.ts';
import { modelIn } from '../plan/model.ts';
import type { Plan } from '../plan/plan.ts';
import type { Ref } from '../plan/reference.ts';
import type { Step, StepAction } from '../plan/step.ts';
import { timeoutFailure } from '../runtime/calls/failure.ts';
import { modelTimedOut } from '../runtime/models/runner.ts';
import { RunSecrets } from '../runtime/secrets/run-secrets.ts';
import type { ToolRequest } from '../runtime/tools/caller.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import { EventQueue } from './event-queue.ts';
import { DEADLOCK, MemoryLocks } from './locks.ts';
import { MockProvider } from './mock-provider.ts';
import { delayOf } from './mock-result.ts';
import { textsSentToModel } from './model-mocks.ts';
import { mockSiteOf, type SimulationTrace } from './trace.ts';

export interface SimulationOptions {
  plan: Plan;
  /** The environment for the tests that do not name one. */
  environment?: string;
  /** Really calls a read-only tool that has no mock. If this is absent, none of the catalog's code runs. */
  callTool?(call: ToolRequest): Promise<Outcome>;
  /**
   * Generates a mock for a step that needs one and has no valid one. If this is absent, the simulation stops at that
   * step.
   */
  generateMock?(step: Step): Mock;
}

/** The inputs of a simulated run: a test without its name and its expectations. */
export interface Scenario extends Omit<TestCase, 'name' | 'expect'> {
  /** The secrets in the mocks of a real run. They are removed from the trace's events and ending. */
  secrets?: RunSecrets;
}

type QueuedInput = { request: HostRequest; outcome: Outcome | (() => Promise<Outcome>) } | 'cancel';

const START = '2030-01-01T00:00:00Z';
const DONE: Outcome = { value: null };

/**
 * Runs a definition on the interpreter, with mocks for the outside world and a clock that jumps to the next due event.
 */
export function simulate(options: SimulationOptions, target: Ref, scenario: Scenario): Promise<SimulationTrace> {
  return new VirtualHost(options, target, scenario).run();
}

class VirtualHost implements Host {
  readonly conform = validateWithDefaults;
  readonly #options: SimulationOptions;
  readonly #scenario: Scenario;
  readonly #mocks: MockProvider;
  readonly #execution: Execution;
  readonly #vars: JsonObject;
  readonly #runMetadata: RunMetadata;
  readonly #environment: string | null;
  readonly #start: number;
  readonly #secrets: RunSecrets;
  readonly #events: RunEvent[] = [];
  readonly #modelTexts: SimulationTrace['textsSentToModels'] = new Map();
  readonly #openRequests = new Set<HostRequest>();
  readonly #queue = new EventQueue<QueuedInput>();
  readonly #locks = new MemoryLocks((request, outcome) => this.#grant(request, outcome));
  readonly #pinnedArms = new Map<string, string | undefined>();
  /** The times at which each tool's rate limit admitted a call. */
  readonly #callTimesByTool = new Map<string, number[]>();

  constructor(options: SimulationOptions, target: Ref, scenario: Scenario) {
    const { plan } = options;
    const { input = {}, env = options.environment, run = {} } = scenario;
    const { id = 'test', key = null, actor = 'tester', started_at = START } = run;
    const now = Date.parse(started_at);
    const { vars, environments } = plan.settings;
    this.#options = options;
    this.#scenario = scenario;
    this.#secrets = scenario.secrets ?? new RunSecrets('test');
    this.#mocks = new MockProvider(plan, scenario.mocks, options.generateMock);
    this.#vars = {
      ...(env !== undefined && Object.hasOwn(environments, env) ? environments[env] : vars),
      ...scenario.vars,
    };
    const { person, agent } = parseActor(actor);
    this.#runMetadata = { id, key, actor: person, started_at: new Date(now).toISOString() };
    this.#start = now;
    this.#environment = env ?? null;
    this.#execution = new Execution({
      plan,
      host: this,
      target,
      input,
      agent,
      vars: this.#vars,
      environment: this.#environment,
      run: this.#runMetadata,
      now,
    });
  }

  async run(): Promise<SimulationTrace> {
    const execution = this.#execution;
    const { cancel_after = [] } = this.#scenario;
    for (const time of [cancel_after].flat()) this.#queue.add(this.#start + delayOf(time), 'cancel');
    execution.start();
    while (!execution.ending && !this.#mocks.mockProblem) {
      const next = this.#queue.take();
      if (!next) break;
      const { due, event } = next;
      if (event === 'cancel') execution.cancel(due);
      else if (this.#openRequests.delete(event.request)) {
        const outcome = typeof event.outcome === 'function' ? await event.outcome() : event.outcome;
        execution.settle(event.request.key, this.#secrets.restore(outcome), due);
      }
    }
    const { mockProblem, usedMocks } = this.#mocks;
    const ending = mockProblem ? undefined : this.#secrets.scrubEnding(execution.ending);
    return {
      ending,
      mockProblem,
      usedMocks,
      events: this.#events,
      textsSentToModels: this.#modelTexts,
      elapsed: execution.now - this.#start,
    };
  }

  emit(event: RunEvent): void {
    this.#events.push(this.#secrets.scrubData(event));
  }

  mock(site: StepSite): MockedOutcome | undefined {
    const { action } = site.step;
    const mock = isMockedAtRequest(action) ? undefined : this.#mocks.take(site, false);
    if (action.kind === 'split') this.#pinnedArms.set(site.path, mock?.arm);
    return mock && mock.arm === undefined ? this.#mocks.outcomeOf(site, mock) : undefined;
  }

  pinnedArm(site: StepSite): string | undefined {
    return this.#pinnedArms.get(site.path);
  }

  open(request: HostRequest): void {
    this.#openRequests.add(request);
    const response = this.#responseTo(request);
    if (response) this.#queue.add(this.#execution.now + response.after, { request, outcome: response.outcome });
  }

  withdraw(request: HostRequest): void {
    this.#openRequests.delete(request);
    if (request.kind === 'lock') this.#locks.leave(request);
  }

  unlock(request: RequestOf<'lock'>): void {
    this.#locks.leave(request);
  }

  /** The response to a request, or null if there is none yet. */
  #responseTo(request: HostRequest): DelayedResponse | null {
    const { now } = this.#execution;
    switch (request.kind) {
      case 'call':
        return this.#call(request);
      case 'approval':
        return this.#approval(request);
      case 'event':
        return this.#mocked(request.site) ?? this.#reportUnmocked(request, 'waits for an event');
      case 'model':
        return this.#modelTurn(request);
      case 'conversation':
        return { outcome: { value: EMPTY_CONVERSATION }, after: 0 };
      case 'interrupted':
        return this.#decideInterrupted(request);
      case 'timer':
        return { outcome: DONE, after: request.due - now };
      case 'rate':
        return { outcome: DONE, after: this.#reserveRateSlot(request) - now };
      case 'lock':
        this.#locks.request(request);
        return null;
    }
  }

  #mocked(site: StepSite): DelayedResponse | undefined {
    const mock = this.#mocks.take(site, true);
    if (!mock) return undefined;
    const { after = 0, ...outcome } = this.#mocks.outcomeOf(site, mock);
    return { outcome, after };
  }

  #reportUnmocked(request: HostRequest, stepDescription: string): null {
    this.#mocks.mockProblem ??= { site: mockSiteOf(request), kind: 'unmocked', stepDescription };
    return null;
  }

  #approval(request: RequestOf<'approval'>): DelayedResponse | null {
    const stepDescription = request.held
      ? `is asked for by the policy ${request.held.policy}`
      : 'waits for an approval';
    return this.#mocked(mockSiteOf(request)) ?? this.#reportUnmocked(request, stepDescription);
  }

  #modelTurn(request: RequestOf<'model'>): DelayedResponse | null {
    const { modelRequest } = request;
    const site = mockSiteOf(request);
    const texts = this.#modelTexts.get(site.address) ?? new Set();
    for (const text of textsSentToModel(this.#secrets.scrubber.modelRequest(modelRequest))) texts.add(text);
    this.#modelTexts.set(site.address, texts);
    const mocked = this.#mocked(site);
    if (!mocked) return this.#reportUnmocked(request, `asks the model ${modelRequest.model}`);
    const model = modelIn(this.#options.plan.settings.models, modelRequest.model, this.#environment);
    // A mocked reply comes all at once, so the model is silent until then.
    const timeout = model.idleTimeout ?? model.timeout;
    const timedOut = { outcome: { error: modelTimedOut(modelRequest.model, timeout) }, after: timeout };
    return mocked.after > timeout ? timedOut : mocked;
  }

  #call(request: RequestOf<'call'>): DelayedResponse | null {
    const { tool, input, attempt, identity, site } = request;
    const { callTool } = this.#options;
    const mocked = this.#mocked(site);
    if (mocked)
      return mocked.after > tool.timeout
        ? { outcome: { error: timeoutFailure(tool.name, tool.timeout) }, after: tool.timeout }
        : mocked;
    if (tool.effect !== 'read' || !callTool)
      return this.#reportUnmocked(request, `calls the ${tool.effect} tool ${tool.name}`);
    return {
      outcome: () => callTool({ tool, input, attempt, identity, vars: this.#vars, run: this.#runMetadata }),
      after: 0,
    };
  }

  /**
   * Decides on an interrupted call. If the step's next mock is a rejection, the call is rejected. Otherwise it is
   * approved, and that mock answers the repeated call.
   */
  #decideInterrupted({ site }: RequestOf<'interrupted'>): DelayedResponse | null {
    const next = this.#mocks.peek(site);
    if (!next) return null;
    const code = typeof next.error === 'string' ? next.error : next.error?.code;
    return code === 'rejected' ? (this.#mocked(site) ?? null) : { outcome: DONE, after: 0 };
  }

  #reserveRateSlot({ tool, rate }: RequestOf<'rate'>): number {
    const times = this.#callTimesByTool.get(tool) ?? [];
    const at = Math.max(this.#execution.now, (times.at(-rate.calls) ?? Number.NEGATIVE_INFINITY) + rate.per);
    this.#callTimesByTool.set(tool, times);
    times.push(at);
    return at;
  }

  /** Schedules the grant of a lock. The test's `locks` may say that another run holds it for a while first. */
  #grant(request: RequestOf<'lock'>, outcome: Outcome): void {
    const { locks = {} } = this.#scenario;
    const held = ownField(locks, request.name);
    if (held === 'deadlock') this.#locks.leave(request);
    const due = Math.max(this.#execution.now, this.#start + delayOf(held));
    this.#queue.add(due, { request, outcome: held === 'deadlock' ? DEADLOCK : outcome });
  }
}

interface DelayedResponse {
  outcome: Exclude<QueuedInput, 'cancel'>['outcome'];
  after: number;
}

/**
 * Whether a step's mock answers the request that the step makes, and does not replace the whole attempt. That way a
 * tool's own `retry`, `lock`, `rate` and `timeout` still apply.
 */
function isMockedAtRequest(action: StepAction): boolean {
  switch (action.kind) {
    case 'call':
      return action.target.kind === 'tool';
    case 'approval':
    case 'wait':
      return true;
    case 'agent':
    case 'value':
    case 'steps':
    case 'parallel':
    case 'switch':
    case 'split':
    case 'states':
    case 'say':
    case 'sleep':
    case 'check':
    case 'return':
      return false;
    default:
      return assertNever(action);
  }
}
