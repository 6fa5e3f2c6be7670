// Works out which nodes of a flow can influence an effect: a write, a guard (a check or an approval) or what a model
// reads. A change to any other node is not a risk.

import { catchesCode } from '../../../engine/modifiers/recovery.ts';
import type { Definition, Routine } from '../../../plan/definition.ts';
import { showRef } from '../report.ts';
import { buildFlow } from './build.ts';
import { HISTORY, isRemembered } from './conversation.ts';
import { actionsIn, enclosingRegions, type Flow, type FlowNode, isAction, isOffer, NODE_TRAITS } from './node.ts';
import { fieldTerm, stripSources, type Term } from './term.ts';
import type { CatalogVersion } from './version.ts';

/** A node that matters in itself: a write, a guard, an agent or a `reveal`. */
export type EffectNode = FlowNode;

/** How the callers of a definition depend on it. */
export interface CallerUsage {
  /** An effect that depends on whether the call succeeds. */
  dependsOnSuccess?: EffectNode;
  /**
   * The `errors` list of each fallback or retry that may catch a failure of the call, after which the run does
   * something else.
   */
  catchers: Catcher[];
  /** An effect that reads the message of the call's error. */
  errorReader?: EffectNode;
  /** A write that may be running, or about to start, while the call runs. */
  concurrentWrite?: EffectNode;
  /** An effect that reads the conversation's history, and so what the call says. */
  historyReader?: EffectNode;
  /** For each field of the result, an effect that reads it. */
  reads: Map<string | typeof WHOLE_RESULT, EffectNode>;
}

/**
 * An `errors` list. Undefined is a fallback or a retry without a list, and `EVERY_ERROR` means that any error matters.
 */
type Catcher = string[] | undefined | typeof EVERY_ERROR;

/** The key in `reads` for a read of the whole result. */
export const WHOLE_RESULT = null;
const EVERY_ERROR = '*';

/** The analysis of one flow. It starts at the effects and follows data and control dependencies backwards. */
export class Relevance {
  /** Each node that matters, with the effect that it influences. */
  readonly effects = new Map<FlowNode, EffectNode>();
  /** An effect that reads the conversation's history, and so all that was said in earlier messages. */
  historyReader: EffectNode | undefined;
  /** An effect that reads a field of the state, which only a run that completes replaces. */
  #stateReader: EffectNode | undefined;
  /** The nodes whose success or failure matters, even if nothing reads their results. */
  readonly #successMatters = new Map<FlowNode, EffectNode>();
  readonly #reads = new Map<FlowNode, CallerUsage['reads']>();
  readonly #errorReaders = new Map<FlowNode, EffectNode>();
  readonly #outcomeRead = new Set<FlowNode>();
  readonly #writesIn = new Map<FlowNode, EffectNode | undefined>();
  readonly #seen = new Set<Term>();
  readonly #pending: [Term, EffectNode][] = [];
  /** For each node index, the first write or approval at or after it. */
  readonly #nextEffect: (EffectNode | undefined)[] = [];

  constructor(
    private readonly flow: Flow,
    private readonly usage: CallerUsage,
  ) {
    const { nodes, result } = flow;
    for (const node of nodes.toReversed()) {
      this.#nextEffect[node.index] =
        node.capabilities.writes || node.capabilities.guard === 'approval' ? node : this.#nextEffect[node.index + 1];
    }
    const actions = nodes.filter(isAction);
    for (const node of actions) if (isEffect(node)) this.#markRelevant(node, node);
    for (const node of actions) if (isOffer(node)) this.#markRelevant(node, node.parent as FlowNode);
    this.#followPendingTerms();
    for (const [field, effect] of usage.reads)
      this.#pending.push([field === WHOLE_RESULT ? result : fieldTerm(result, field), effect]);
    const calledReader = actions.find((node) => node.capabilities.readsHistory && isEffect(node));
    this.#markHistoryRead(usage.historyReader ?? calledReader);
    this.#followPendingTerms();
    const hadStateReader = this.#stateReader !== undefined;
    this.#markOutcomes(actions);
    if (this.#stateReader && !hadStateReader) this.#markOutcomes(actions);
    const last = actions.findLast((node) => this.effects.has(node) && node.kind !== 'return' && node.kind !== 'reveal');
    for (const node of actions) {
      if (node.kind === 'return' && last && last.index >= earliestAfter(node))
        this.#markRelevant(node, this.effects.get(last) as EffectNode);
    }
    this.#followPendingTerms();
  }

  /** Returns how this flow depends on one of its calls. */
  usageOf(node: FlowNode): CallerUsage {
    const agent = isOffer(node) ? node.parent : undefined;
    return {
      dependsOnSuccess: this.#successMatters.get(node) ?? agent ?? (node.capabilities.guard && node),
      catchers: this.#catchersOf(node),
      errorReader: agent ?? this.errorReaderOf(node),
      concurrentWrite: this.concurrentWrite(node),
      historyReader: this.historyReader,
      reads: agent ? new Map([[WHOLE_RESULT, agent]]) : (this.#reads.get(node) ?? new Map()),
    };
  }

  /** Whether a failure of the node would keep the state from recording a write that has been made. */
  comesBetweenWriteAndState(node: FlowNode): boolean {
    if (!this.#stateReader || errorCodesOf(node)?.length === 0) return false;
    return this.flow.nodes.slice(0, node.index).some(({ capabilities }) => capabilities.writes);
  }

  successMatters(node: FlowNode): boolean {
    return this.#successMatters.has(node);
  }

  isRead(node: FlowNode): boolean {
    return this.#reads.has(node);
  }

  /** Whether some term depends on whether the actions in a region fail. */
  isOutcomeRead(region: FlowNode): boolean {
    return this.#outcomeRead.has(region);
  }

  /** Returns an effect that reads the error with which the node may fail. */
  errorReaderOf(node: FlowNode): EffectNode | undefined {
    return (
      enclosingRegions(node).flatMap((region) => this.#errorReaders.get(region) ?? [])[0] ?? this.usage.errorReader
    );
  }

  /** Whether a failure of the node may be caught, so that it does more than stop the run. */
  isCaught(node: FlowNode): boolean {
    return this.#catchersOf(node).some((catcher) => catches(catcher, node));
  }

  /** Whether all that the node can do is stop the run. Running such a node more often is not a risk. */
  canOnlyStopRun(node: FlowNode): boolean {
    return !node.capabilities.writes && node.kind !== 'return' && !this.isCaught(node);
  }

  /**
   * Returns a write in the parallel branches or concurrent items around a node. A failure in one of them stops the
   * others.
   */
  concurrentWrite(node: FlowNode): EffectNode | undefined {
    const region = enclosingRegions(node).findLast(isConcurrent);
    return (region && this.writeIn(region)) ?? this.usage.concurrentWrite;
  }

  writeIn(region: FlowNode): EffectNode | undefined {
    if (!this.#writesIn.has(region)) {
      const write = actionsIn(region, this.flow.nodes).find(({ capabilities }) => capabilities.writes);
      this.#writesIn.set(region, write);
    }
    return this.#writesIn.get(region);
  }

  containsEffect(region: FlowNode): boolean {
    return (this.#nextEffect[region.index]?.index ?? region.end) < region.end;
  }

  #catchersOf(node: FlowNode): Catcher[] {
    let catchers = this.usage.catchers;
    for (const region of enclosingRegions(node).reverse()) {
      const { kind, codes, index } = region;
      const catchMatters =
        kind === 'try'
          ? this.#outcomeRead.has(region) ||
            this.#nextEffect[earliestAfter(region, index)] ||
            this.usage.dependsOnSuccess ||
            this.#stateReader
          : kind === 'retry' && this.containsEffect(region);
      if (catchMatters) catchers = [...catchers, codes];
      // A cleanup that fails halfway leaves writes in place, and an agent turns any failure into an error of its own.
      // In both cases every error code matters.
      const catchesAll =
        kind === 'agent' ? catchers.length > 0 : NODE_TRAITS[kind].isCleanup && this.containsEffect(region);
      if (catchesAll || this.#errorReaders.has(region)) catchers = [EVERY_ERROR];
    }
    return catchers;
  }

  #isInside(node: FlowNode, kind: FlowNode['kind']): boolean {
    return enclosingRegions(node).some((region) => region.kind === kind);
  }

  /** Marks each action whose failure would keep an effect from happening, or make one happen. */
  #markOutcomes(actions: FlowNode[]): void {
    // Once an undo is registered, any later failure runs it, so every later action matters.
    const firstUndoable = actions.find(
      (node) => node.capabilities.writes && (node.capabilities.registersUndo || this.#isInside(node, 'undo')),
    );
    const afterRun = this.usage.dependsOnSuccess ?? this.#stateReader;
    for (const node of actions) {
      const effect =
        this.#nextEffect[earliestAfter(node)] ??
        (firstUndoable && firstUndoable.index < node.index ? firstUndoable : afterRun);
      if (effect && node.kind !== 'return') this.#markOutcome(node, effect);
    }
    this.#followPendingTerms();
  }

  #markHistoryRead(effect: EffectNode | undefined): void {
    if (this.historyReader || !effect) return;
    this.historyReader = effect;
    for (const { value } of this.flow.said) this.#pending.push([value, effect]);
  }

  #markOutcome(node: FlowNode, effect: EffectNode): void {
    if (!this.#successMatters.has(node)) this.#successMatters.set(node, effect);
    this.#markRelevant(node, effect);
  }

  #markRelevant(start: FlowNode, reason: EffectNode): void {
    for (let node: FlowNode | undefined = start; node && !this.effects.has(node); node = node.parent) {
      const effect = isEffect(node) ? node : reason;
      this.effects.set(node, effect);
      for (const condition of node.conditions) this.#pending.push([condition, effect]);
      for (const [label, { value }] of node.settings) {
        if (node.kind !== 'check' || label !== 'message') this.#pending.push([value, effect]);
      }
    }
  }

  #followPendingTerms(): void {
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) {
      const [term, effect] = next;
      if (this.#seen.has(term)) continue;
      this.#seen.add(term);
      const subject = term.args[0] && stripSources(term.args[0]).node;
      if (term.node) this.#markRead(term.node, WHOLE_RESULT, effect);
      else if (subject && term.op.startsWith('.')) this.#markRead(subject, term.op.slice(1), effect);
      else for (const arg of term.args) this.#pending.push([arg, effect]);
      if (term === HISTORY) this.#markHistoryRead(effect);
      if (isRemembered(term)) this.#stateReader ??= effect;
      if (term.op === 'error' && subject) this.#markErrorRead(subject, effect);
    }
  }

  #markRead(node: FlowNode, field: string | typeof WHOLE_RESULT, effect: EffectNode): void {
    const reads: CallerUsage['reads'] = this.#reads.get(node) ?? new Map();
    if (!reads.has(field)) this.#reads.set(node, reads.set(field, effect));
    this.#markRelevant(node, effect);
    if (!NODE_TRAITS[node.kind].exposesFailure || this.#outcomeRead.has(node)) return;
    this.#outcomeRead.add(node);
    for (const action of actionsIn(node, this.flow.nodes)) this.#markOutcome(action, effect);
  }

  #markErrorRead(region: FlowNode, effect: EffectNode): void {
    this.#errorReaders.set(region, effect);
    for (const { settings } of actionsIn(region, this.flow.nodes)) {
      const message = settings.get('message');
      if (message) this.#pending.push([message.value, effect]);
    }
  }
}

export function isEffect({ kind, capabilities }: FlowNode): boolean {
  return Boolean(capabilities.writes || capabilities.guard || capabilities.callsModel) || kind === 'reveal';
}

function isConcurrent({ kind, site }: FlowNode): boolean {
  return kind === 'parallel' || (kind === 'for_each' && (site.step.forEach?.concurrency ?? 1) > 1);
}

/** Returns the lowest index of a node that can run after this one. */
function earliestAfter(node: FlowNode, otherwise = node.index + 1): number {
  return enclosingRegions(node).findLast(({ kind }) => NODE_TRAITS[kind].isUnordered)?.index ?? otherwise;
}

/** Whether a fallback or a retry with this `errors` list may catch a failure of the node. */
export function catches(catcher: Catcher, node: FlowNode): boolean {
  const codes = errorCodesOf(node);
  if (!codes || (catcher === EVERY_ERROR && codes.length > 0)) return true;
  return catcher !== EVERY_ERROR && codes.some((code) => catchesCode(catcher, code));
}

/** Returns the error codes that a node can fail with, or undefined if they are not known. */
function errorCodesOf({ kind, codes, site }: FlowNode): string[] | undefined {
  if (kind === 'check') return codes;
  if (kind === 'approval') return site.step.timeout === undefined ? ['rejected'] : ['rejected', 'timeout'];
  if (kind === 'timeout' || kind === 'sleep' || kind === 'wait') return ['timeout'];
  return kind === 'reveal' || kind === 'return' ? [] : undefined;
}

/** Whether some caller may catch one of these error codes. */
export function catchesAny({ catchers }: CallerUsage, ...codes: string[]): boolean {
  return catchers.some((catcher) => catcher === EVERY_ERROR || codes.some((code) => catchesCode(catcher, code)));
}

/** Names an effect for a message, such as "the call `charge` of tool `pay` in workflow `refund`". */
export function showEffect(effect: EffectNode, within?: Definition): string {
  const { definition } = effect.site;
  const isAgentDefinition = definition.kind === 'agent' && effect.kind === 'agent';
  if (isAgentDefinition) return `what ${showRef(definition)} reads`;
  const isElsewhere = definition.kind !== within?.kind || definition.name !== within.name;
  return `${showNode(effect)}${isElsewhere ? ` in ${showRef(definition)}` : ''}`;
}

/** Names a node for a message, such as "the approval `ok`". */
export function showNode(node: FlowNode): string {
  const { kind, callee, site } = node;
  if (callee) return `the ${isOffer(node) ? 'offer' : `call \`${site.step.id}\``} of ${showRef(callee)}`;
  if (kind === 'agent' && site.definition.kind === 'agent') return 'the agent';
  if (kind === 'schema') return `the schema that checks step \`${site.step.id}\``;
  return `the ${NODE_TRAITS[kind].isNamedByKind ? kind : 'step'} \`${site.step.id}\``;
}

/** Works out how each definition's callers depend on it, on demand and once for each definition. */
export class UsageAnalysis {
  readonly #usages = new Map<Definition, CallerUsage>();
  readonly #byCaller = new Map<Definition, Map<Definition, CallerUsage>>();

  constructor(private readonly version: CatalogVersion) {}

  /** Analyses the callers first. It uses a stack instead of recursion, because chains of calls may be long. */
  of(start: Definition): CallerUsage {
    const stack: { definition: Definition; callers?: Routine[] }[] = [{ definition: start }];
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { definition, callers } = top;
      if (callers)
        this.#usages.set(
          definition,
          mergeUsages(callers.flatMap((routine) => this.#usagesIn(routine).get(definition) ?? [])),
        );
      if (this.#usages.has(definition)) continue;
      // An invalid catalog may have a cycle of calls, which finds this empty entry and ends.
      this.#usages.set(definition, mergeUsages([]));
      const directCallers = [
        ...new Set(this.version.side.calls.callsTo(definition).map(({ caller }) => caller as Routine)),
      ];
      stack.push({ definition, callers: directCallers });
      for (const caller of directCallers) stack.push({ definition: caller });
    }
    return this.#usages.get(start) as CallerUsage;
  }

  #usagesIn(caller: Routine): Map<Definition, CallerUsage> {
    const cached = this.#byCaller.get(caller);
    if (cached) return cached;
    const flow = buildFlow(caller, this.version);
    const relevance = new Relevance(flow, this.#usages.get(caller) as CallerUsage);
    const usages = new Map<Definition, CallerUsage>();
    for (const node of flow.nodes) {
      if (node.callee)
        usages.set(node.callee, mergeUsages([usages.get(node.callee) ?? [], relevance.usageOf(node)].flat()));
    }
    this.#byCaller.set(caller, usages);
    return usages;
  }
}

function mergeUsages(usages: CallerUsage[]): CallerUsage {
  const catchers = new Map(
    usages.flatMap((usage) => usage.catchers.map((catcher) => [JSON.stringify([catcher]), catcher] as const)),
  );
  return {
    dependsOnSuccess: usages.find((usage) => usage.dependsOnSuccess)?.dependsOnSuccess,
    catchers: [...catchers.values()],
    errorReader: usages.find((usage) => usage.errorReader)?.errorReader,
    concurrentWrite: usages.find((usage) => usage.concurrentWrite)?.concurrentWrite,
    historyReader: usages.find((usage) => usage.historyReader)?.historyReader,
    reads: new Map(usages.flatMap((usage) => [...usage.reads])),
  };
}
