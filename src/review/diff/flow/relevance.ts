// Which parts of a flow bear on a write, a guard or what a model reads.
import { catchesCode } from '../../../engine/modifiers/recovery.ts';
import type { Definition, Routine } from '../../../plan/definition.ts';
import { showRef } from '../report.ts';
import { buildFlow } from './build.ts';
import { actionsIn, enclosingRegions, type Flow, type FlowNode, isAction, isOffer } from './node.ts';
import { fieldTerm, stripSources, type Term } from './term.ts';
import type { CatalogVersion } from './version.ts';

/** A write, a guard or an agent: what other nodes matter for. */
export type EffectNode = FlowNode;

/** What the callers of a definition make of it. */
export interface CallerUsage {
  /** What depends on whether it succeeds. */
  decides?: EffectNode;
  /** Each `errors` list that may take a failure of it on, where the run then does something else. */
  catchers: Catcher[];
  /** What reads its error's message. */
  readsError?: EffectNode;
  /** A write that may be under way or about to begin while it runs. */
  racesWith?: EffectNode;
  /** What reads each field of its result. */
  reads: Map<string | typeof WHOLE_RESULT, EffectNode>;
}

type Catcher = string[] | undefined | typeof EVERY_ERROR;

export const WHOLE_RESULT = null;
const EVERY_ERROR = '*';

/** What is later in one of these can run before what is earlier. */
const UNORDERED = new Set<FlowNode['kind']>(['for_each', 'repeat', 'states', 'parallel', 'retry', 'agent']);
const CLEANUPS = new Set<FlowNode['kind']>(['undo', 'finally', 'rollback']);
/** A term that refers to one of these depends on whether the actions inside fail. */
const WATCHED = new Set<FlowNode['kind']>(['try', 'retry', 'undoable', 'finalized', 'revertible']);

export class Relevance {
  /** Each node that matters, and why. */
  readonly effects = new Map<FlowNode, EffectNode>();
  /** The nodes whose success or failure matters, whatever becomes of their results. */
  readonly #decides = new Map<FlowNode, EffectNode>();
  readonly #reads = new Map<FlowNode, CallerUsage['reads']>();
  readonly #errorReaders = new Map<FlowNode, EffectNode>();
  readonly #watched = new Set<FlowNode>();
  readonly #writesIn = new Map<FlowNode, EffectNode | undefined>();
  readonly #seen = new Set<Term>();
  readonly #pending: [Term, EffectNode][] = [];
  /** For each index, the first write or approval from there on. */
  readonly #next: (EffectNode | undefined)[] = [];

  constructor(
    private readonly flow: Flow,
    private readonly use: CallerUsage,
  ) {
    const { nodes, result } = flow;
    for (const node of nodes.toReversed()) {
      this.#next[node.index] =
        node.powers.writes || node.powers.guard === 'approval' ? node : this.#next[node.index + 1];
    }
    const actions = nodes.filter(isAction);
    for (const node of actions) if (isEffect(node)) this.#mark(node, node);
    for (const node of actions) if (isOffer(node)) this.#mark(node, node.parent as FlowNode);
    this.#follow();
    for (const [field, effect] of use.reads)
      this.#pending.push([field === WHOLE_RESULT ? result : fieldTerm(result, field), effect]);
    // Once an undo is registered, any later failure runs it.
    const undone = actions.find((node) => node.powers.writes && (node.powers.undoes || this.#isInside(node, 'undo')));
    for (const node of actions) {
      const effect = this.#next[earliestAfter(node)] ?? (undone && undone.index < node.index ? undone : use.decides);
      if (effect && node.kind !== 'return') this.#markOutcome(node, effect);
    }
    this.#follow();
    const last = actions.findLast((node) => this.effects.has(node) && node.kind !== 'return' && node.kind !== 'reveal');
    for (const node of actions) {
      if (node.kind === 'return' && last && last.index >= earliestAfter(node))
        this.#mark(node, this.effects.get(last) as EffectNode);
    }
    this.#follow();
  }

  /** What the flow makes of one of its calls. */
  useOf(node: FlowNode): CallerUsage {
    const agent = isOffer(node) ? node.parent : undefined;
    return {
      decides: this.#decides.get(node) ?? agent ?? (node.powers.guard && node),
      catchers: this.#catchersOf(node),
      readsError: agent ?? this.errorReaderOf(node),
      racesWith: this.racesWith(node),
      reads: agent ? new Map([[WHOLE_RESULT, agent]]) : (this.#reads.get(node) ?? new Map()),
    };
  }

  decides(node: FlowNode): boolean {
    return this.#decides.has(node);
  }

  isRead(node: FlowNode): boolean {
    return this.#reads.has(node);
  }

  /** Whether a term depends on how the actions in a region end. */
  isWatched(region: FlowNode): boolean {
    return this.#watched.has(region);
  }

  errorReaderOf(node: FlowNode): EffectNode | undefined {
    return enclosingRegions(node).flatMap((region) => this.#errorReaders.get(region) ?? [])[0] ?? this.use.readsError;
  }

  /** Whether a failure of the node may do more than stop the run. */
  isCaught(node: FlowNode): boolean {
    return this.#catchersOf(node).some((catcher) => catches(catcher, node));
  }

  /** Whether the node may be made to stop more runs without a risk. */
  onlyStops(node: FlowNode): boolean {
    return !node.powers.writes && node.kind !== 'return' && !this.isCaught(node);
  }

  /** A write among the branches or concurrent items around a node. A failure in one keeps the others from going on. */
  racesWith(node: FlowNode): EffectNode | undefined {
    const region = enclosingRegions(node).findLast(isConcurrent);
    return (region && this.writeIn(region)) ?? this.use.racesWith;
  }

  writeIn(region: FlowNode): EffectNode | undefined {
    if (!this.#writesIn.has(region)) {
      const write = actionsIn(region, this.flow.nodes).find(({ powers }) => powers.writes);
      this.#writesIn.set(region, write);
    }
    return this.#writesIn.get(region);
  }

  holdsEffect(region: FlowNode): boolean {
    return (this.#next[region.index]?.index ?? region.end) < region.end;
  }

  #catchersOf(node: FlowNode): Catcher[] {
    let catchers = this.use.catchers;
    for (const region of enclosingRegions(node).reverse()) {
      const { kind, codes, index } = region;
      const isTaken =
        kind === 'try'
          ? this.#watched.has(region) || this.#next[earliestAfter(region, index)] || this.use.decides
          : kind === 'retry' && this.holdsEffect(region);
      if (isTaken) catchers = [...catchers, codes];
      // A cleanup that stops halfway leaves writes standing, and an agent turns any failure into one of its own.
      const takesAll = kind === 'agent' ? catchers.length > 0 : CLEANUPS.has(kind) && this.holdsEffect(region);
      if (takesAll || this.#errorReaders.has(region)) catchers = [EVERY_ERROR];
    }
    return catchers;
  }

  #isInside(node: FlowNode, kind: FlowNode['kind']): boolean {
    return enclosingRegions(node).some((region) => region.kind === kind);
  }

  #markOutcome(node: FlowNode, effect: EffectNode): void {
    if (!this.#decides.has(node)) this.#decides.set(node, effect);
    this.#mark(node, effect);
  }

  #mark(start: FlowNode, reason: EffectNode): void {
    for (let node: FlowNode | undefined = start; node && !this.effects.has(node); node = node.parent) {
      const effect = isEffect(node) ? node : reason;
      this.effects.set(node, effect);
      for (const condition of node.conditions) this.#pending.push([condition, effect]);
      for (const [label, { value }] of node.settings) {
        if (node.kind !== 'check' || label !== 'message') this.#pending.push([value, effect]);
      }
    }
  }

  #follow(): void {
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) {
      const [one, effect] = next;
      if (this.#seen.has(one)) continue;
      this.#seen.add(one);
      const subject = one.args[0] && stripSources(one.args[0]).node;
      if (one.node) this.#read(one.node, WHOLE_RESULT, effect);
      else if (subject && one.op.startsWith('.')) this.#read(subject, one.op.slice(1), effect);
      else for (const arg of one.args) this.#pending.push([arg, effect]);
      if (one.op === 'error' && subject) this.#readError(subject, effect);
    }
  }

  #read(node: FlowNode, field: string | typeof WHOLE_RESULT, effect: EffectNode): void {
    const reads: CallerUsage['reads'] = this.#reads.get(node) ?? new Map();
    if (!reads.has(field)) this.#reads.set(node, reads.set(field, effect));
    this.#mark(node, effect);
    if (!WATCHED.has(node.kind) || this.#watched.has(node)) return;
    this.#watched.add(node);
    for (const action of actionsIn(node, this.flow.nodes)) this.#markOutcome(action, effect);
  }

  #readError(region: FlowNode, effect: EffectNode): void {
    this.#errorReaders.set(region, effect);
    for (const { settings } of actionsIn(region, this.flow.nodes)) {
      const message = settings.get('message');
      if (message) this.#pending.push([message.value, effect]);
    }
  }
}

export function isEffect({ kind, powers }: FlowNode): boolean {
  return Boolean(powers.writes || powers.guard || powers.asksModel) || kind === 'reveal';
}

function isConcurrent({ kind, site }: FlowNode): boolean {
  return kind === 'parallel' || (kind === 'for_each' && (site.step.forEach?.concurrency ?? 1) > 1);
}

/** The index of the first node that can run after this one. */
function earliestAfter(node: FlowNode, otherwise = node.index + 1): number {
  return enclosingRegions(node).findLast(({ kind }) => UNORDERED.has(kind))?.index ?? otherwise;
}

export function catches(catcher: Catcher, node: FlowNode): boolean {
  const codes = failuresOf(node);
  if (!codes || (catcher === EVERY_ERROR && codes.length > 0)) return true;
  return catcher !== EVERY_ERROR && codes.some((code) => catchesCode(catcher, code));
}

/** The codes that a node can fail with, where they are known. */
function failuresOf({ kind, codes, site }: FlowNode): string[] | undefined {
  if (kind === 'check') return codes;
  if (kind === 'approval') return site.step.timeout === undefined ? ['rejected'] : ['rejected', 'timeout'];
  if (kind === 'timeout' || kind === 'sleep' || kind === 'wait') return ['timeout'];
  return kind === 'reveal' || kind === 'return' ? [] : undefined;
}

export function catchesAny({ catchers }: CallerUsage, ...codes: string[]): boolean {
  return catchers.some((catcher) => catcher === EVERY_ERROR || codes.some((code) => catchesCode(catcher, code)));
}

/** Such as "the call of tool `pay` in workflow `refund`". */
export function showEffect(effect: EffectNode, within?: Definition): string {
  const { definition } = effect.site;
  const isOwn = definition.kind === 'agent' && effect.kind === 'agent';
  if (isOwn) return `what ${showRef(definition)} reads`;
  const isElsewhere = definition.kind !== within?.kind || definition.name !== within.name;
  return `${showNode(effect)}${isElsewhere ? ` in ${showRef(definition)}` : ''}`;
}

export function showNode(node: FlowNode): string {
  const { kind, callee, site } = node;
  if (callee) return `the ${isOffer(node) ? 'offer' : `call \`${site.step.id}\``} of ${showRef(callee)}`;
  if (kind === 'agent' && site.definition.kind === 'agent') return 'the agent';
  if (kind === 'schema') return `the schema that checks step \`${site.step.id}\``;
  const isNamed = ['approval', 'check', 'agent', 'wait', 'sleep', 'return', 'state', 'split'].includes(kind);
  return `the ${isNamed ? kind : 'step'} \`${site.step.id}\``;
}

/** Works out each definition's use from its callers, only when asked, and once. */
export class UsageAnalysis {
  readonly #uses = new Map<Definition, CallerUsage>();
  readonly #byCaller = new Map<Definition, Map<Definition, CallerUsage>>();

  constructor(private readonly version: CatalogVersion) {}

  /** Callers first, and without recursion, since chains of calls may be long. */
  of(start: Definition): CallerUsage {
    const stack: { definition: Definition; callers?: Routine[] }[] = [{ definition: start }];
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { definition, callers } = top;
      if (callers)
        this.#uses.set(definition, joinUses(callers.flatMap((one) => this.#usesIn(one).get(definition) ?? [])));
      if (this.#uses.has(definition)) continue;
      // What a cycle of calls finds here, in a catalog that is not valid.
      this.#uses.set(definition, joinUses([]));
      const own = [...new Set(this.version.side.calls.callsTo(definition).map(({ caller }) => caller as Routine))];
      stack.push({ definition, callers: own });
      for (const caller of own) stack.push({ definition: caller });
    }
    return this.#uses.get(start) as CallerUsage;
  }

  #usesIn(caller: Routine): Map<Definition, CallerUsage> {
    const known = this.#byCaller.get(caller);
    if (known) return known;
    const flow = buildFlow(caller, this.version);
    const relevance = new Relevance(flow, this.#uses.get(caller) as CallerUsage);
    const uses = new Map<Definition, CallerUsage>();
    for (const node of flow.nodes) {
      if (node.callee) uses.set(node.callee, joinUses([uses.get(node.callee) ?? [], relevance.useOf(node)].flat()));
    }
    this.#byCaller.set(caller, uses);
    return uses;
  }
}

function joinUses(uses: CallerUsage[]): CallerUsage {
  const catchers = new Map(uses.flatMap((use) => use.catchers.map((one) => [JSON.stringify([one]), one] as const)));
  return {
    decides: uses.find((use) => use.decides)?.decides,
    catchers: [...catchers.values()],
    readsError: uses.find((use) => use.readsError)?.readsError,
    racesWith: uses.find((use) => use.racesWith)?.racesWith,
    reads: new Map(uses.flatMap((use) => [...use.reads])),
  };
}
