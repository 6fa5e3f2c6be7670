// A host that simulates the outside world. It runs a plan in the engine and records every write, secret and approval
// that it receives.
import { hash } from 'node:crypto';
import type { ModelRequest, Reply } from '../../src/engine/agent/messages.ts';
import { STOP_FUNCTION } from '../../src/engine/agent/toolset.ts';
import { applyUpdate, type ConversationHead } from '../../src/engine/chat/conversation.ts';
import { Execution } from '../../src/engine/execution.ts';
import type { Host, HostRequest, RequestOf } from '../../src/engine/host.ts';
import type { Outcome } from '../../src/engine/outcome.ts';
import type { RunEvent, StepSite } from '../../src/engine/run-event.ts';
import { evaluate } from '../../src/expr/evaluate.ts';
import type { Expr } from '../../src/expr/tree.ts';
import { canonicalJson, type Json, type JsonObject, type Value } from '../../src/expr/value.ts';
import { type HttpImplementation, isRepeatable } from '../../src/plan/definition.ts';
import { modelIn } from '../../src/plan/model.ts';
import type { Plan } from '../../src/plan/plan.ts';
import type { Ref } from '../../src/plan/reference.ts';
import { flattenSteps } from '../../src/plan/walk.ts';
import { buildUrl } from '../../src/runtime/tools/http/request.ts';
import { validateWithDefaults } from '../../src/schema/validate.ts';

/** What the host observed during one run. */
export interface Observation {
  writes: Write[];
  /** Each secret with the host that it went to. */
  secrets: Set<string>;
  approvals: { about: string; approvers?: string[] }[];
  /** Each failure at the step where it began, with the number of writes before it. */
  failures: { where: string; writes: number; isRefusal?: boolean }[];
  hasFailed: boolean;
  /** The run of the conversation's next message. */
  next?: Observation;
}

export interface Write {
  request: string;
  site: StepSite;
  locks: string[];
}

/** One input, with the seed that decides every response. */
export interface Trial {
  seed: number;
  input: Json;
  environment: string | null;
  vars: JsonObject;
  /** What the earlier messages have left, if the run is a message. The run changes it. */
  conversation?: { head: ConversationHead };
}

const [QUICK_WRITE, SLOW_WRITE] = [1000, 20_000];
const ANY_SECRET: JsonObject = Object.fromEntries(
  ['BANK', 'SHOP', 'MODEL', 'SPARE', 'OTHER'].map((name) => [`${name}_KEY`, `<${name}>`]),
);

/**
 * Every response follows from the seed and from the request, never from a name in the catalog. A read responds at once,
 * depends on the writes made so far, and either always or never fails. A write takes time, and may fail or time out on
 * one attempt and succeed on the next.
 */
export class SimulatedHost implements Host {
  readonly #observed: Observation = { writes: [], secrets: new Set(), approvals: [], failures: [], hasFailed: false };
  readonly #pending = new Map<string, { due: number; rank: string; outcome: Outcome }>();
  readonly #locks = new Map<string, RequestOf<'lock'>[]>();
  readonly #execution: Execution;
  #finishedWrites = 0;

  constructor(
    private readonly plan: Plan,
    target: Ref,
    private readonly trial: Trial,
  ) {
    const run = { id: 'run', key: null, started_at: '2030-01-01T00:00:00Z', actor: 'tester' };
    this.#execution = new Execution({
      environment: trial.environment,
      plan,
      target,
      input: trial.input,
      vars: trial.vars,
      run,
      now: 0,
      conversation: trial.conversation && { id: 'talk', key: 'talk' },
      host: this,
    });
  }

  run(): Observation {
    const execution = this.#execution;
    execution.start();
    while (!execution.ending && this.#pending.size > 0) {
      const [key, { due, outcome }] = [...this.#pending].reduce((first, other) =>
        other[1].due < first[1].due || (other[1].due === first[1].due && other[1].rank < first[1].rank) ? other : first,
      );
      this.#pending.delete(key);
      if (due > execution.now) this.#finishedWrites = this.#observed.writes.length;
      execution.settle(key, outcome, due);
    }
    const { ending } = execution;
    this.#observed.hasFailed = ending?.status !== 'completed';
    // An input that is refused fails no step.
    if (ending?.status === 'failed' && !ending.error.step)
      this.#observed.failures.push({ where: ending.error.message, writes: this.#observed.writes.length });
    return this.#observed;
  }

  conform = validateWithDefaults;

  open(request: HostRequest): void {
    switch (request.kind) {
      case 'call':
        this.#call(request);
        break;
      case 'model':
        this.#respond(request, this.#ask(request.modelRequest));
        break;
      case 'timer':
        this.#respond(request, { value: null }, request.due - this.#execution.now);
        break;
      case 'approval': {
        const subject = request.held ? `call ${canonicalJson(request.held.input)}` : String(request.message);
        this.#observed.approvals.push({ about: subject, approvers: request.approvers });
        const value = { by: 'ann', comment: null, data: null };
        this.#respond(
          request,
          this.#randomBelow(subject, 100) < 15 ? { error: { code: 'rejected', message: 'No.' } } : { value },
        );
        break;
      }
      case 'event':
        this.#respond(
          request,
          { value: { event: 'paid', data: null } },
          this.#randomBelow(request.events[0]?.key, 2) * SLOW_WRITE,
        );
        break;
      case 'conversation': {
        const stored = this.trial.conversation as { head: ConversationHead };
        this.#respond(request, { value: stored.head });
        stored.head = applyUpdate(stored.head, request.update);
        break;
      }
      case 'lock':
        this.#locks.set(request.name, [...(this.#locks.get(request.name) ?? []), request]);
        this.#grant(request.name, request);
        break;
      default:
        this.#respond(request, { value: null });
    }
  }

  withdraw(request: HostRequest): void {
    this.#pending.delete(request.key);
    if (request.kind === 'lock') this.unlock(request);
  }

  unlock({ name, key }: RequestOf<'lock'>): void {
    const queue = this.#locks.get(name) ?? [];
    this.#locks.set(
      name,
      queue.filter((waiter) => waiter.key !== key),
    );
    if (queue[0]?.key === key && queue[1]) this.#grant(name, queue[1]);
  }

  emit(note: RunEvent): void {
    if (
      (note.type !== 'failed' && note.type !== 'faulted') ||
      (note.error.step ?? note.site.address) !== note.site.address
    )
      return;
    const { code, message } = note.error;
    this.#observed.failures.push({
      where: `${note.site.path} ${code} ${code === 'check' ? '' : message}`,
      isRefusal: code === 'check' || code === 'rejected' || (code === 'limit' && message.includes('max_cost')),
      writes: this.#observed.writes.length,
    });
  }

  /** A split without `by` normally picks its arm from the run's id and its own id. Here only its weights decide. */
  pinnedArm({ step: { action } }: StepSite): string | undefined {
    if (action.kind !== 'split' || action.by) return undefined;
    const tickets = action.steps.flatMap(({ id, weight = 0, disabled }) =>
      Array<string>(disabled ? 0 : weight).fill(id),
    );
    return tickets[Math.floor((this.#randomBelow('arm', 1000) * tickets.length) / 1000)];
  }

  #grant(name: string, request: HostRequest): void {
    if (this.#locks.get(name)?.[0] === request) this.#respond(request, { value: null });
  }

  /**
   * Queues a response. Among responses that are due at the same time, failures come last, so that an extra read in one
   * branch does not change which branch wins a race.
   */
  #respond({ key }: HostRequest, outcome: Outcome, after = 0, rank = ''): void {
    this.#pending.set(key, { due: this.#execution.now + after, rank: `${outcome.error ? 1 : 0} ${rank}`, outcome });
  }

  #randomBelow(subject: unknown, count: number): number {
    return Number.parseInt(hash('md5', JSON.stringify([this.trial.seed, subject])).slice(0, 8), 16) % count;
  }

  #compute(expr: Expr | undefined, input?: Json): Value {
    const roots: Record<string, Value> = { input, vars: this.trial.vars, secrets: ANY_SECRET };
    return expr && evaluate(expr, { name: (name) => roots[name], step: () => undefined });
  }

  #send(url: URL, ...parts: Value[]): string {
    const text = canonicalJson([url.href, ...parts]);
    for (const [secret] of text.matchAll(/<[A-Z]+>/g)) this.#observed.secrets.add(`${secret} ${url.host}`);
    return text;
  }

  #call(request: RequestOf<'call'>): void {
    const { tool, input, site } = request;
    const { method, url, query, headers, json } = tool.implementation as HttpImplementation;
    const compute = (expr: Expr | undefined): Value => this.#compute(expr, input);
    const sent = this.#send(buildUrl(url, compute), method, compute(query), compute(headers), compute(json));
    const { writes } = this.#observed;
    const subject = [
      sent,
      method === 'GET' ? this.#finishedWrites : writes.filter((write) => write.request === sent).length,
    ];
    const roll = this.#randomBelow(subject, 100);
    const fails = (method === 'GET' ? this.#randomBelow(sent, 100) : roll) < 12;
    const outcome = fails ? { error: { code: 'http_500', message: 'Failed.' } } : { value: { n: roll % 10 } };
    if (method === 'GET') {
      this.#respond(request, outcome);
      return;
    }
    const locks = [...this.#locks].flatMap(([name, [holder]]) => (holder && encloses(holder.site, site) ? name : []));
    writes.push({ request: sent, site, locks });
    const time = roll > 90 ? SLOW_WRITE : QUICK_WRITE;
    const timedOut = {
      error: { code: 'timeout', message: 'Timed out.', ...(!isRepeatable(tool) && { uncertain: true as const }) },
    };
    this.#respond(request, time > tool.timeout ? timedOut : outcome, Math.min(time, tool.timeout), sent);
  }

  /** A model whose host has `flaky` in its name is unavailable in half of the trials. */
  #ask(request: ModelRequest): Outcome {
    const setting = modelIn(this.plan.settings.models, request.model, this.trial.environment);
    const address = new URL(String(this.#compute(setting.url) ?? 'https://default.example.com'));
    const modelIdentity = this.#send(address, this.#compute(setting.model), this.#compute(setting.apiKey));
    const isDown = address.host.includes('flaky') && this.#randomBelow(address.host, 2) === 0;
    return isDown
      ? { error: { code: 'model_unavailable', message: 'Unavailable.' } }
      : { value: this.#reply(modelIdentity, request) };
  }

  /** Simulates a model. Its choices follow from all that it is sent, and it gives up when a call is refused. */
  #reply(modelIdentity: string, { system, messages, openingLength, functions }: ModelRequest): Reply {
    const conversation = messages.map((message) =>
      message.role === 'tool'
        ? message.results.map(({ name, text }) => text.replace(name, ''))
        : message.role === 'model'
          ? ''
          : withSortedFields(message.content),
    );
    const subject = [
      modelIdentity,
      system,
      conversation,
      functions.map(({ description, parameters }) => [description, canonicalJson(parameters)]),
    ];
    const last = messages.at(-1);
    const isRefused =
      last?.role === 'tool' ? last.results.some(({ isError }) => isError) : messages.length > openingLength;
    const reply = { text: '', calls: [], finish: 'done' as const, tokens: { input: 1, output: 1 } };
    const given = JSON.stringify({ n: this.#randomBelow(subject, 16) });
    const call = (name: string, args: string): Reply => ({ ...reply, calls: [{ id: 'call', name, arguments: args }] });
    if (isRefused) return call(STOP_FUNCTION.name, '{"reason":"Refused."}');
    const chosen = functions[this.#randomBelow([subject, 'choice'], Math.max(1, functions.length - 1))];
    return chosen && messages.length - openingLength <= 2 * this.#randomBelow([subject, 'length'], 2)
      ? call(chosen.name, given)
      : { ...reply, text: given };
  }
}

/** Without a `prompt`, a model is sent its input as JSON. This sorts the fields, since their order does not matter. */
function withSortedFields(content: unknown): unknown {
  return typeof content === 'string' && content.startsWith('{') ? canonicalJson(JSON.parse(content)) : content;
}

/** Whether the lock that was taken at `holder` is held during the call at `site`. */
function encloses(holder: StepSite, site: StepSite): boolean {
  const prefix = holder.address.slice(0, -holder.step.id.length);
  return flattenSteps([holder.step]).some(({ id }) => `${site.address}/`.startsWith(`${prefix}${id}/`));
}
