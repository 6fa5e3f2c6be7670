// The invariants that every execution must satisfy, such as that no write is doubled or lost. They are checked against
// the simulated outside world's own records. See catalog.ts for *places*.
import { usageOf } from '../../src/engine/agent/spending.ts';
import type { HostRequest, RequestOf } from '../../src/engine/host.ts';
import type { Ending, Outcome } from '../../src/engine/outcome.ts';
import type { RunEvent, StepSite } from '../../src/engine/run-event.ts';
import type { JsonObject } from '../../src/expr/value.ts';
import type { Plan } from '../../src/plan/plan.ts';
import type { Block } from '../../src/plan/step.ts';
import { SKILL_ATTEMPT_ID } from '../../src/plan/step.ts';
import { REPLY_COSTS, REPLY_TOKENS, RETRIED_UNCERTAIN } from './catalog.ts';

type Call = RequestOf<'call'>;

export class Violation extends Error {
  readonly rule: string;

  constructor(rule: string, what: string) {
    super(`${rule}: ${what}`);
    this.rule = rule;
  }
}

export const placeOf = ({ input }: { input?: unknown }): string => (input as JsonObject).at as string;
const parentOf = (place: string): string => place.slice(0, place.lastIndexOf('/'));
const isCleanup = (place: string): boolean => /\/(finally|undo|rollback)$/.test(place);
const isWithin = (place: string, outer: string): boolean =>
  place.startsWith(outer) && !/^\w/.test(place.slice(outer.length));

export function ensure(holds: unknown, rule: string, what: () => string): void {
  if (!holds) throw new Violation(rule, what());
}

/** The calls in flight across all runs. No two of them may be under different holders of the same lock. */
export class CallsInFlight {
  readonly #places = new Map<HostRequest, string>();

  begin(call: Call, displayedPlace: string): void {
    const place = call.tool.lock ? `${displayedPlace}/tool{x}` : displayedPlace;
    for (const lock of ['{x}', '{y}'].filter((name) => place.includes(name))) {
      // When a loop makes two equal calls, each item holds the step's lock separately.
      const holderOf = (one: string): string =>
        /^.*\{.\}(=\d)?/.exec(one.slice(0, one.lastIndexOf(lock) + 5))?.[0] ?? '';
      for (const other of this.#places.values()) {
        if (!other.includes(lock)) continue;
        const [a, b] = [holderOf(place), holderOf(other)];
        ensure(isWithin(a, b) || isWithin(b, a), 'lock', () => `${place} runs beside ${other}`);
      }
    }
    this.#places.set(call, place);
  }

  end(request: HostRequest): void {
    this.#places.delete(request);
  }
}

/** What is left of each budget in one run, by the prefix of the paths that it covers. The run's own prefix is empty. */
class Remainders {
  readonly #left = new Map<string, { tokens: number; cost: number }>();

  open(prefix: string, tokens = Number.POSITIVE_INFINITY, cost = Number.POSITIVE_INFINITY): void {
    this.#left.set(prefix, { tokens, cost });
  }

  charge({ path }: StepSite, model: string): void {
    for (const [prefix, left] of this.#left) {
      if (!path.startsWith(prefix)) continue;
      left.tokens -= REPLY_TOKENS;
      left.cost -= REPLY_COSTS[model] as number;
    }
  }

  /** The smallest remainder, in either unit, of the budgets around a step. */
  around({ path }: StepSite): number {
    return Math.min(...[...this.#left.keys()].filter((prefix) => path.startsWith(prefix)).map((one) => this.of(one)));
  }

  of(prefix: string): number {
    return Math.min(...Object.values(this.#left.get(prefix) ?? {}));
  }
}

/** The prefix of the paths in the definition that a step is in. */
const prefixOf = ({ path }: StepSite): string => `${parentOf(path)}/`;

/** Checks the invariants for one run, and throws a `Violation` when one is broken. */
export class InvariantChecker {
  readonly #plan: Plan;
  readonly #inFlight: CallsInFlight;
  /** The place of the latest attempt at each path. */
  readonly #places = new Map<string, string>();
  /** By place: how many writes are in effect, and how many extra ones the author or a person has allowed. */
  readonly #writesInEffect = new Map<string, number>();
  readonly #allowed = new Map<string, number>();
  /** The place of the write that each idempotency key was used for, and the keys whose write has had its effect. */
  readonly #keys = new Map<string, string>();
  readonly #appliedKeys = new Set<string>();
  /**
   * The writes that have had their effect, and for which the run has neither a valid result nor an `uncertain` event.
   * Each idempotency key maps to the paths that requested it.
   */
  readonly #untracked = new Map<string, Set<string>>();
  readonly #listed = new Set<string>();
  /** The write steps that have completed, as long as nothing around them has failed. */
  readonly #completed = new Set<string>();
  /** For each group with an undo, the writes of its latest attempt. */
  readonly #groups = new Map<string, Set<string>>();
  /** The steps whose undo is registered, and the blocks whose `finally` is still to come. */
  readonly #undos = new Set<string>();
  readonly #finallies = new Set<string>();
  readonly #sessions = new Set<string>();
  readonly #events = new Map<string, number>();
  readonly #approved = new Set<string>();
  readonly #remainders = new Remainders();
  #isCancelled = false;

  constructor(id: string, plan: Plan, inFlight: CallsInFlight) {
    this.#plan = plan;
    this.#inFlight = inFlight;
    this.#remainders.open('', undefined, plan.settings.limits.costPerRun);
    if (this.#bodyOf('workflow', 'main')?.finally) this.#finallies.add(id);
  }

  onCallRequested(call: Call): void {
    const place = placeOf(call);
    const { name } = call.tool;
    // A write may be reported as uncertain at any path that requested it.
    this.#untracked.get(call.identity)?.add(call.site.path);
    ensure(!this.#isCancelled || isCleanup(place), 'cancel', () => `${place} begins after a cancellation`);
    if (name === 'wire') ensure(this.#approved.has(place), 'approval', () => `${place} was not approved`);
    if (name === 'erase' && call.caller.agent !== null) {
      const chosen = /^.*\/chosen:\w+/.exec(place)?.[0] ?? place;
      const isCovered = [...this.#approved].some((approval) => isWithin(approval, chosen));
      ensure(isCovered, 'approval', () => `an agent's ${place} was not approved`);
    }
    if (isCleanup(place)) return;
    if (call.site.definition.kind === 'agent') this.#ensureWithinBudget(call.site);
    for (let at = place.indexOf('/inside/'); at >= 0; at = place.indexOf('/inside/', at + 1)) {
      const session = place.slice(0, at);
      ensure(this.#sessions.has(session), 'finally', () => `${place} runs on a write that was taken back`);
    }
  }

  onModelRequested({ site }: RequestOf<'model'>): void {
    ensure(this.#remainders.around(site) > 0, 'budget', () => `${site.path} asks its model with nothing left`);
  }

  onCallStarted(call: Call, hasEffect: boolean): void {
    const { tool, identity, site } = call;
    const place = placeOf(call);
    this.#inFlight.begin(call, this.#places.get(site.path) ?? place);
    if (tool.effect === 'read') return;
    ensure((this.#keys.get(identity) ?? place) === place, 'key', () => `${identity} is the key of two writes`);
    this.#keys.set(identity, place);
    if (!hasEffect || (tool.idempotent && this.#appliedKeys.has(identity))) return;
    this.#appliedKeys.add(identity);
    if (!this.#untracked.has(identity)) this.#untracked.set(identity, new Set([site.path]));
    const most = (((call.input as JsonObject).times as number) ?? 1) + (this.#allowed.get(place) ?? 0);
    ensure(add(this.#writesInEffect, place, 1) <= most, 'doubled', () => `${tool.name} at ${place}`);
    this.#applyEffect(tool.name, place);
  }

  onWithdrawn(request: HostRequest): void {
    this.#inFlight.end(request);
  }

  onSettled(request: HostRequest, outcome: Outcome): void {
    this.#inFlight.end(request);
    if (request.kind === 'model' && usageOf(outcome)) this.#remainders.charge(request.site, request.modelRequest.model);
    if (request.kind === 'call') {
      if (outcome.error?.code === RETRIED_UNCERTAIN) add(this.#allowed, placeOf(request), 1);
      if (!outcome.error && (outcome.value as JsonObject).ok !== 'unfit') this.#untracked.delete(request.identity);
    } else if (outcome.error) return;
    else if (request.kind === 'interrupted') add(this.#allowed, placeOf(request), 1);
    else if (request.kind === 'event') add(this.#events, request.events[0]?.key as string, -1);
    else if (request.kind === 'approval') {
      this.#approved.add(request.held ? placeOf(request.held) : (this.#places.get(request.site.path) as string));
    }
  }

  hasEvent({ events }: RequestOf<'event'>): boolean {
    return (this.#events.get(events[0]?.key as string) ?? 0) > 0;
  }

  onCancelled(): void {
    this.#isCancelled = true;
  }

  onEvent(event: RunEvent): void {
    const { site } = event;
    if (event.type === 'started')
      this.#started(site, event.message ?? (event.input && placeOf(event)) ?? '', event.attempt);
    const { action } = site.step;
    if (action.kind === 'agent' && event.type === 'started')
      this.#remainders.open(prefixOf(site), action.maxTokens, action.maxCost);
    if (action.kind === 'agent' && event.type === 'completed') this.#ensureWithinBudget(site);
    if (event.type === 'uncertain') this.#listed.add(site.path);
    // A skill's own retry has the same place as the call to the skill.
    const place = this.#places.get(site.step.id === SKILL_ATTEMPT_ID ? parentOf(site.path) : site.path);
    if (!place) return;
    if (event.type === 'completed') this.#finished(site, place);
    else if (event.type === 'failed' || event.type === 'stopped') {
      this.#forgetCompleted(place);
      // A handoff whose answer the judge sends back has failed.
      if (place.endsWith('/judge')) this.#forgetCompleted(`${parentOf(place)}/chosen:handoff`);
    } else if ((event.type === 'retrying' && site.step.action.kind !== 'agent') || event.type === 'recovering') {
      this.#ensureUndone(place);
      this.#forgetCompleted(place);
    }
    if (event.type === 'completed' || event.type === 'failed' || event.type === 'stopped') {
      ensure(!this.#blockOf(site)?.finally || !this.#finallies.has(place), 'finally', () => `${place} skips it`);
    }
  }

  onEnded(ending: Ending, open: string[]): void {
    ensure(open.length === 0, 'engine', () => `the run ends with ${open} open`);
    ensure(this.#finallies.size === 0, 'finally', () => `${[...this.#finallies]} skips it`);
    for (const [key, paths] of this.#untracked) {
      const isListed = [...paths].some((path) => this.#listed.has(path));
      ensure(isListed, 'untracked', () => `${this.#keys.get(key)} has landed and is not listed`);
    }
    if (ending.status === 'completed') for (const place of this.#completed) this.#ensureInEffect(place);
    // An undo that cannot get its lock is reported, and does not start.
    else if (!ending.error.failedUndos) this.#ensureUndone('');
  }

  #started(site: StepSite, displayedPlace: unknown, attempt: number): void {
    if (typeof displayedPlace !== 'string' || displayedPlace === '') return void this.#places.delete(site.path);
    const { step } = site;
    this.#places.set(site.path, displayedPlace);
    // One fallback covers all the rounds of a `repeat`.
    if (step.repeat) this.#places.set(site.path.replace(/#\d$/, ''), displayedPlace.replace(/#\d$/, ''));
    if (this.#blockOf(site)?.finally) this.#finallies.add(displayedPlace);
    if (step.undo && !this.#toolOf(site)) this.#groups.set(displayedPlace, new Set());
    if (!isCleanup(displayedPlace)) {
      for (const [group, writes] of this.#groups) if (isWithin(displayedPlace, group)) writes.add(displayedPlace);
      return;
    }
    if (attempt > 1) return;
    // Each cleanup is a write of its own.
    this.#writesInEffect.delete(displayedPlace);
    if (displayedPlace.endsWith('/finally')) this.#finallies.delete(parentOf(displayedPlace));
    if (displayedPlace.endsWith('/rollback')) this.#forgetCompleted(parentOf(displayedPlace));
    if (!displayedPlace.endsWith('/undo')) return;
    const own = parentOf(displayedPlace);
    const undone = [own, `${own}=0`, `${own}=1`].find((place) => this.#undos.has(place) && this.#isUndoOf(place, site));
    ensure(
      undone && this.#undos.delete(undone),
      'undo',
      () => `${displayedPlace} runs for a step that has not finished`,
    );
    this.#completed.delete(undone as string);
    this.#places.set(site.path, `${undone}/undo`);
  }

  /** When there are two equal calls, the item index in the undo's path tells which call it reverses. */
  #isUndoOf(place: string, { path }: StepSite): boolean {
    const item = /=(\d)$/.exec(place)?.[1];
    return item === undefined || new RegExp(`\\[${item}\\]\\.\\w+\\.undo$`).test(path);
  }

  #finished(site: StepSite, place: string): void {
    if (site.step.undo) this.#undos.add(place);
    const tool = this.#toolOf(site);
    // The effect of `open` may have been reversed, as long as nothing relies on it.
    if (!tool || tool === 'open' || tool === 'look' || tool === 'list') return;
    if (!isCleanup(place)) this.#completed.add(place);
    this.#ensureInEffect(place);
  }

  #ensureWithinBudget(site: StepSite): void {
    ensure(this.#remainders.of(prefixOf(site)) >= 0, 'budget', () => `${site.path} goes on past its agent's budget`);
  }

  #forgetCompleted(outer: string): void {
    for (const place of this.#completed) if (isWithin(place, outer)) this.#completed.delete(place);
  }

  #ensureInEffect(displayedPlace: string): void {
    const place = displayedPlace.replace(/=\d/, '');
    const isOneOfTwo = place !== displayedPlace && !isCleanup(displayedPlace);
    const wanted = isOneOfTwo ? [0, 1].filter((item) => this.#completed.has(`${place}=${item}`)).length : 1;
    ensure((this.#writesInEffect.get(place) ?? 0) >= wanted, 'lost', () => `${displayedPlace} counts as done`);
  }

  #ensureUndone(outer: string): void {
    const left = [...this.#undos].find((place) => outer === '' || isWithin(place, outer));
    ensure(!left, 'undo', () => `${left} is not undone`);
  }

  #applyEffect(tool: string, place: string): void {
    const outer = parentOf(place);
    if (tool === 'open') this.#sessions.add(outer);
    else if (tool === 'close') this.#sessions.delete(outer);
    else if (tool === 'start') add(this.#events, place, 1);
    else if (tool === 'unwrite') add(this.#writesInEffect, outer, this.#writesInEffect.get(outer) ? -1 : 0);
    else if (tool === 'ungroup') for (const write of this.#groups.get(outer) ?? []) this.#writesInEffect.delete(write);
    else if (tool === 'rollback') {
      for (const write of this.#writesInEffect.keys()) {
        if (isWithin(write, outer) && write !== place && write !== `${outer}/fallback`)
          this.#writesInEffect.delete(write);
      }
    }
    if (tool === 'unwrite' && outer.endsWith('/open')) this.#sessions.delete(parentOf(outer));
  }

  #toolOf({ step: { action } }: StepSite): string | undefined {
    return action.kind === 'call' && action.target.kind === 'tool' ? action.target.name : undefined;
  }

  #blockOf({ step: { id, action } }: StepSite): Block | undefined {
    if (action.kind === 'call') return this.#bodyOf(action.target.kind, action.target.name);
    return action.kind === 'steps' && id !== SKILL_ATTEMPT_ID ? action : undefined;
  }

  #bodyOf(kind: 'tool' | 'skill' | 'workflow' | 'agent', name: string): Block | undefined {
    const definition = this.#plan.find({ kind, name });
    return definition && 'body' in definition ? definition.body : undefined;
  }
}

function add(counts: Map<string, number>, key: string, amount: number): number {
  const count = (counts.get(key) ?? 0) + amount;
  counts.set(key, count);
  return count;
}
