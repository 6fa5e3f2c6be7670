// The host that tests run on. It answers the interpreter's requests from mocks, on a virtual clock.
import type { ModelRequest } from '../engine/agent/messages.ts';
import { type ConversationEntry, type ConversationHead, TEXT_SEPARATOR } from '../engine/chat/conversation.ts';
import { stateOf } from '../engine/chat/exchange.ts';
import { Execution } from '../engine/execution.ts';
import type { Host, HostRequest, MockedOutcome, RequestOf } from '../engine/host.ts';
import type { RunMetadata } from '../engine/machine.ts';
import type { Outcome } from '../engine/outcome.ts';
import type { RunEvent, StepSite } from '../engine/run-event.ts';
import { assertNever, type Json, type JsonObject } from '../expr/value.ts';
import { parseActor } from '../plan/actor.ts';
import { type ChatSettings, chatOf } from '../plan/definition.ts';
import type { Mock, TestCase } from '../plan/format/test.ts';
import { type ModelSettings, modelIn } from '../plan/model.ts';
import type { Plan } from '../plan/plan.ts';
import type { Ref } from '../plan/reference.ts';
import type { Step, StepAction } from '../plan/step.ts';
import type { CallOrigin } from '../runtime/calls/context.ts';
import { timeoutFailure } from '../runtime/calls/failure.ts';
import { modelTimedOut } from '../runtime/models/runner.ts';
import { RunSecrets } from '../runtime/secrets/run-secrets.ts';
import type { ToolRequest } from '../runtime/tools/caller.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import type { EventQueue } from './event-queue.ts';
import type { MemoryLocks } from './locks.ts';
import { type ConversationStart, type MemoryConversation, TEST_CONVERSATION } from './memory-conversation.ts';
import type { MockProvider } from './mock-provider.ts';
import { textsSentToModel } from './model-mocks.ts';
import { type MockProblem, mockSiteOf, type SimulationTrace } from './trace.ts';

export interface SimulationOptions {
  plan: Plan;
  /** The environment for the tests that do not name one. */
  environment?: string;
  /** Really calls a read-only tool that has no mock. If this is absent, none of the catalog's code runs. */
  callTool?(call: ToolRequest): Promise<Outcome>;
  /** If this is given, `callTool` is used only for the tools that it names. */
  liveTools?: string[];
  /** Really asks a model that has no mock. */
  askModel?(model: ModelSettings, request: ModelRequest, origin: CallOrigin): Promise<Outcome>;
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
  /** The conversation that a real run met, with the calls that `conversation` cannot express. It replaces that. */
  storedConversation?: ConversationStart;
  /** See `ExecutionOptions`. */
  names?: JsonObject;
}

/** What the runs of one simulation share. */
export interface SharedState {
  readonly options: SimulationOptions;
  readonly scenario: Scenario;
  readonly mocks: MockProvider;
  readonly conversation: MemoryConversation;
  readonly queue: EventQueue<(due: number) => Promise<void> | void>;
  readonly locks: MemoryLocks<VirtualHost>;
  /** The times at which each tool's rate limit admitted a call. */
  readonly callTimesByTool: Map<string, number[]>;
  /** The time of the latest input to any of the runs. */
  now: number;
}

const DONE: Outcome = { value: null };

/** The host of one simulated run. */
export class VirtualHost implements Host {
  readonly conform = validateWithDefaults;
  readonly #shared: SharedState;
  readonly #options: SimulationOptions;
  readonly #mocks: MockProvider;
  readonly #execution: Execution;
  readonly #vars: JsonObject;
  readonly #runMetadata: RunMetadata;
  readonly #environment: string | null;
  readonly #start: number;
  readonly #secrets: RunSecrets;
  readonly #chat: ChatSettings | undefined;
  readonly #events: RunEvent[] = [];
  readonly #modelTexts: SimulationTrace['textsSentToModels'] = new Map();
  readonly #openRequests = new Set<HostRequest>();
  readonly #pinnedArms = new Map<string, string | undefined>();
  /** The conversation's head as the run last left it. */
  #head: ConversationHead;

  constructor(shared: SharedState, target: Ref, id: string, input: Json) {
    const { options, scenario, conversation, now } = shared;
    const { plan } = options;
    const { env = options.environment, run = {} } = scenario;
    const { key = null, actor = 'tester' } = run;
    const { vars, environments } = plan.settings;
    const definition = plan.find(target);
    this.#shared = shared;
    this.#options = options;
    this.#secrets = scenario.secrets ?? new RunSecrets('test');
    this.#mocks = shared.mocks;
    this.#chat = definition && chatOf(definition);
    this.#head = conversation.head;
    this.#vars = {
      ...(env !== undefined && Object.hasOwn(environments, env) ? environments[env] : vars),
      ...scenario.vars,
    };
    const { person, agent } = parseActor(actor);
    this.#runMetadata = { id, key, actor: person, user: run.user ?? person, started_at: new Date(now).toISOString() };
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
      names: scenario.names,
      conversation: { id: conversation.id, key: TEST_CONVERSATION },
      now,
    });
  }

  get hasEnded(): boolean {
    return this.#execution.ending !== undefined;
  }

  get isIdle(): boolean {
    return this.#execution.isIdle;
  }

  start(): void {
    this.#execution.start();
  }

  cancel(at: number): void {
    if (this.hasEnded) return;
    this.#shared.now = at;
    this.#execution.cancel(at);
  }

  /** Schedules a response. It is dropped if the request is withdrawn before then. */
  respond(request: HostRequest, { outcome, after }: DelayedResponse): void {
    const shared = this.#shared;
    shared.queue.add(shared.now + after, async (due) => {
      if (!this.#openRequests.delete(request)) return;
      const given = typeof outcome === 'function' ? await outcome() : outcome;
      shared.now = due;
      this.#execution.settle(request.key, this.#secrets.restore(given), due);
    });
  }

  /** `mockProblem` is what stopped the simulation before this run could end, if anything did. */
  trace(mockProblem: MockProblem | undefined): SimulationTrace {
    const said = this.#events.flatMap((event) => (event.type === 'said' ? event.text : []));
    return {
      ending: mockProblem ? undefined : this.#secrets.scrubEnding(this.#execution.ending),
      mockProblem,
      usedMocks: this.#mocks.usedMocks,
      events: this.#events,
      textsSentToModels: this.#modelTexts,
      elapsed: this.#execution.now - this.#start,
      reply: this.#chat && said.join(TEXT_SEPARATOR),
      state: this.readState(this.#head),
    };
  }

  /** The state as an expression of the next message would read it. */
  readState({ state }: ConversationHead): JsonObject | undefined {
    return this.#chat && stateOf(this, this.#chat, state);
  }

  history(length: number): Iterable<ConversationEntry> {
    return this.#shared.conversation.history(length);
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
    if (response) this.respond(request, response);
  }

  withdraw(request: HostRequest): void {
    this.#openRequests.delete(request);
    if (request.kind === 'lock') this.#shared.locks.leave(request, this);
  }

  unlock(request: RequestOf<'lock'>): void {
    this.#shared.locks.leave(request, this);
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
        return this.#updateConversation(request);
      case 'interrupted':
        return this.#decideInterrupted(request);
      case 'timer':
        return { outcome: DONE, after: request.due - now };
      case 'rate':
        return { outcome: DONE, after: this.#reserveRateSlot(request) - now };
      case 'lock':
        this.#shared.locks.request(request, this);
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
    const { plan, askModel } = this.#options;
    const model = modelIn(plan.settings.models, modelRequest.model, this.#environment);
    const mocked = this.#mocked(site);
    const origin = { vars: this.#vars, run: this.#runMetadata };
    if (!mocked && askModel) return { outcome: () => askModel(model, modelRequest, origin), after: 0 };
    const texts = this.#modelTexts.get(site.address) ?? new Set();
    for (const text of textsSentToModel(this.#secrets.scrubber.modelRequest(modelRequest))) texts.add(text);
    this.#modelTexts.set(site.address, texts);
    if (!mocked) return this.#reportUnmocked(request, `asks the model ${modelRequest.model}`);
    // A mocked reply comes all at once, so the model is silent until then.
    const timeout = model.idleTimeout ?? model.timeout;
    const timedOut = { outcome: { error: modelTimedOut(modelRequest.model, timeout) }, after: timeout };
    return mocked.after > timeout ? timedOut : mocked;
  }

  #call(request: RequestOf<'call'>): DelayedResponse | null {
    const { tool, input, attempt, identity, site } = request;
    const { callTool, liveTools } = this.#options;
    const mocked = this.#mocked(site);
    if (mocked)
      return mocked.after > tool.timeout
        ? { outcome: { error: timeoutFailure(tool.name, tool.timeout) }, after: tool.timeout }
        : mocked;
    if (tool.effect !== 'read' || !callTool || liveTools?.includes(tool.name) === false)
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
    const times = this.#shared.callTimesByTool.get(tool) ?? [];
    const at = Math.max(this.#execution.now, (times.at(-rate.calls) ?? Number.NEGATIVE_INFINITY) + rate.per);
    this.#shared.callTimesByTool.set(tool, times);
    times.push(at);
    return at;
  }

  #updateConversation({ update }: RequestOf<'conversation'>): DelayedResponse {
    const { conversation } = this.#shared;
    const before = conversation.update(update);
    this.#head = conversation.head;
    return { outcome: { value: before }, after: 0 };
  }
}

interface DelayedResponse {
  outcome: Outcome | (() => Promise<Outcome>);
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
