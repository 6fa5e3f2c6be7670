// The differences between two versions of a flow that bear on a write, a guard or what a model reads.
import type { Routine } from '../../../plan/definition.ts';
import { matchNodes } from '../flow/match.ts';
import {
  conditionsOf,
  enclosingRegions,
  type Flow,
  type FlowNode,
  type FlowSite,
  type FlowSource,
  isAction,
  isOffer,
  isPassive,
  type NodeSetting,
} from '../flow/node.ts';
import {
  type CallerUsage,
  catches,
  type EffectNode,
  isEffect,
  Relevance,
  showEffect,
  showNode,
  WHOLE_RESULT,
} from '../flow/relevance.ts';
import { ABSENT, fieldTerm, stripSources, type Term, TermComparer } from '../flow/term.ts';
import { showRef } from '../report.ts';
import {
  describeSettingChange,
  describeWrite,
  LOCK_RACE,
  quoteSetting,
  REGION_PHRASES,
  widenedRoles,
} from './messages.ts';
import { findReorderings, findSwappedBranches } from './order.ts';
import { partKey, type RiskCode, type RiskyChange, sourcesIn, sourcesOfMismatch } from './risky-change.ts';

const BUDGETS = new Set(['max_turns', 'max_tokens', 'max_context', 'max_repairs', 'judge.max']);
const MOST_RESHAPERS = 50;

/** The regions that keep writes apart or take them back. */
const PROTECTIONS = new Set<FlowNode['kind']>([
  'lock',
  'undoable',
  'undo',
  'finalized',
  'finally',
  'revertible',
  'rollback',
]);
/** One of these comes and goes with its cleanup, whose own actions tell of that. */
const CLEANED = new Set<FlowNode['kind']>(['undoable', 'finalized', 'revertible']);

/** One of these is there or not by what it holds, such as a `return` or two branches that write. */
const IMPLIED = new Set<FlowNode['kind']>(['parallel', 'lane', 'routine']);

export function compareFlows(subject: Routine, old: Flow, now: Flow, use: CallerUsage): RiskyChange[] {
  return new Comparison(subject, old, now, use).findings;
}

class Comparison {
  readonly findings: RiskyChange[] = [];
  readonly #partners: Map<FlowNode, FlowNode>;
  readonly #terms: TermComparer;
  readonly #was: Relevance;
  readonly #is: Relevance;
  readonly #comparedRegions = new Set<FlowNode>();
  /** Where nodes come, go or call something else. That can reshape a value or a `parallel` far from the edit. */
  readonly #reshapers: FlowSource[];

  constructor(
    private readonly subject: Routine,
    private readonly old: Flow,
    private readonly now: Flow,
    use: CallerUsage,
  ) {
    this.#partners = matchNodes(old, now);
    this.#terms = new TermComparer((one, other) => this.#partners.get(one) === other);
    [this.#was, this.#is] = [new Relevance(old, use), new Relevance(now, use)];
    const isUnmatched = (node: FlowNode): boolean =>
      node.kind !== 'if' && !node.isVoid && this.#partners.get(node)?.key !== node.key;
    const sourcesAt = ({ nodes }: Flow, other: Flow): FlowSource[] =>
      nodes
        .filter(isUnmatched)
        .slice(0, MOST_RESHAPERS)
        .flatMap((node) => [node.site, ...this.#switchesOf(node, other)]);
    this.#reshapers = [...sourcesAt(old, now), ...sourcesAt(now, old)];
    for (const node of old.nodes) if (isAction(node) && !this.#partners.has(node)) this.#removed(node);
    const kept: [FlowNode, FlowNode][] = [];
    for (const after of now.nodes) {
      const before = this.#partners.get(after);
      if (before) kept.push([before, after]);
      else if (isAction(after)) this.#added(after);
    }
    for (const [before, after] of kept)
      if (isAction(after) && this.#effectOf(after)) this.#compareAction(before, after);
    for (const [before, after] of kept) {
      if (!isAction(after) && (this.#was.isRead(before) || this.#is.isRead(after))) this.#compareRegion(before, after);
    }
    const matter = kept.filter(([, after]) => this.#effectOf(after));
    for (const { pair, words, other } of findReorderings(matter, now, this.#is)) {
      const [before, after] = pair;
      const sources = [after.site, before.site, other.site];
      this.#report(after, this.#codeOf(after, 'guard-bypassed'), `${words} ${showNode(other)}`, sources);
    }
    for (const [first, second] of findSwappedBranches(kept, this.#is)) this.#swapped(first, second);
    for (const [field, effect] of use.reads) this.#compareResult(field, effect);
  }

  #effectOf(node: FlowNode): EffectNode | undefined {
    const both = [node, this.#partners.get(node) ?? node];
    return both.map((one) => this.#is.effects.get(one) ?? this.#was.effects.get(one)).find(Boolean);
  }

  #report(node: FlowNode, code: RiskCode, what: string, sources: FlowSource[], part?: string): void {
    const { subject } = this;
    const { definition } = node.site;
    const isInlined = definition !== rootOf(node.site).definition;
    const effect = this.#effectOf(node);
    const bearing = effect && !isEffect(node) ? `, which bears on ${showEffect(effect, subject)}` : '';
    const name = `${showNode(node)}${isInlined ? ` in ${showRef(definition)}` : ''}`;
    const who = name === 'the agent' ? showRef(subject) : `In ${showRef(subject)}, ${name}`;
    const cause = partKey(subject, 'order');
    this.findings.push({ code, message: `${who} ${what}${bearing}`, subject, sources, about: node.site, cause, part });
  }

  /** The code for a change to a node, by what it bears on. `ifGuard` is the one for a guard. */
  #codeOf(node: FlowNode, ifGuard: RiskCode): RiskCode {
    return riskCodeFor(this.#effectOf(node) ?? node, ifGuard);
  }

  /** Where a step that only one side runs may have been switched on or off. */
  #switchesOf({ site }: FlowNode, other: Flow): FlowSource[] {
    const ids = new Set<string>();
    for (let at: FlowSite | undefined = site; at; at = at.parent) ids.add(at.step.id);
    return sourcesIn([...other.off].flatMap(([{ id }, condition]) => (ids.has(id) ? condition : [])));
  }

  #removed(node: FlowNode): void {
    if (!this.#was.effects.has(node) || node.kind === 'reveal') return;
    const { writes, guard } = node.powers;
    // Without it, what read its result reads something else, and is reported for that.
    if (!writes && !guard && !this.#was.decides(node) && node.kind !== 'return' && !isOffer(node)) return;
    const switches = this.#switchesOf(node, this.now);
    const isCleanup = enclosingRegions(node).some(
      ({ kind }) => kind === 'undo' || kind === 'finally' || kind === 'rollback',
    );
    const ifGuard = isOffer(node) ? 'prompt-changed' : guard ? 'guard-removed' : 'guard-weakened';
    const code = writes && isCleanup ? 'protection-weakened' : this.#codeOf(node, ifGuard);
    this.#report(node, code, switches.length > 0 ? 'is disabled' : 'is removed', [node.site, ...switches]);
  }

  /** A new action that can only stop the run takes nothing away from what protects it. */
  #added(node: FlowNode): void {
    const sources = [node.site, ...this.#switchesOf(node, this.old)];
    const { writes } = node.powers;
    if (node.kind === 'reveal') {
      if (!node.isKnown)
        this.#report(node, 'new-reveal', `has a new ${quoteSetting(node.settings.get('reveal'))}`, sources);
    } else if (writes && node.kind === 'call') {
      const what =
        node.callee === writes
          ? `that tool is ${describeWrite(writes)}`
          : `it reaches ${showRef(writes)}, which is ${describeWrite(writes)}`;
      this.#report(node, 'new-reach', `is new, and ${what}`, sources);
    } else if (isOffer(node) && this.#partners.has(node.parent as FlowNode)) {
      this.#report(node, 'new-reach', 'is new', sources);
    } else if (node.kind === 'return') {
      if (this.#is.effects.has(node)) this.#report(node, this.#codeOf(node, 'guard-bypassed'), 'is new', sources);
    } else if (this.#is.isCaught(node)) {
      this.#report(node, 'write-changed', 'is new, and if it fails the run goes on in another way', sources);
    }
  }

  #compareAction(before: FlowNode, after: FlowNode): void {
    const own = [after.site, before.site];
    if (before.key !== after.key && before.callee) {
      const code = after.powers.writes ? 'new-reach' : this.#codeOf(after, 'guard-weakened');
      this.#report(after, code, `takes the place of one of ${showRef(before.callee)}`, own);
      return;
    }
    this.#compareSettings(before, after);
    if (after.kind === 'reveal') return;
    const [was, is] = [before.site.step.action, after.site.step.action];
    const widened = was.kind === 'approval' && is.kind === 'approval' && widenedRoles(was.approvers, is.approvers);
    if (widened && after.kind === 'approval')
      this.#report(after, 'guard-weakened', `may now be decided by ${widened}`, own);
    // What is inside an agent or a machine goes wherever that goes.
    if (!isOffer(after)) this.#compareConditions(before, after);
    this.#compareRegions(before, after);
  }

  #compareSettings(before: FlowNode, after: FlowNode): void {
    for (const label of new Set([...after.settings.keys(), ...before.settings.keys()])) {
      const [was, is] = [before.settings.get(label), after.settings.get(label)];
      const mismatches = this.#terms.mismatches(was?.value ?? ABSENT, is?.value ?? ABSENT);
      if (mismatches.length === 0 || !this.#counts(label, before, after)) continue;
      const code = this.#codeOfSetting(after, label, is);
      for (const mismatch of mismatches) {
        const sources = sourcesOfMismatch(mismatch, after.site, before.site);
        if (!was || !is) sources.push(...sourcesIn([before.given ?? [], after.given ?? []].flat()));
        sources.push(...this.#reshapers);
        this.#report(
          after,
          code,
          describeSettingChange(after, label, was, is),
          sources,
          after.kind === 'agent' ? label : undefined,
        );
      }
    }
  }

  #counts(label: string, before: FlowNode, after: FlowNode): boolean {
    const isCaught = (): boolean => this.#was.isCaught(before) || this.#is.isCaught(after);
    if (label === 'parallel' || label === 'code') return isCaught();
    if (label === 'concurrency') return this.#is.holdsEffect(after) || isCaught();
    if (after.kind === 'check' && label === 'message') return this.#is.errorReaderOf(after) !== undefined;
    if (label === 'judge.max' && !after.settings.has(label)) return false;
    if (!BUDGETS.has(label)) return true;
    const [was, is] = [before, after].map(
      ({ settings }) => stripSources(settings.get(label)?.value ?? ABSENT).value ?? Number.POSITIVE_INFINITY,
    );
    // A lower budget stops an agent sooner, but a shorter context changes what its model reads.
    return (is as number) > (was as number) || label === 'max_context' || isCaught();
  }

  #codeOfSetting(node: FlowNode, label: string, setting: NodeSetting | undefined): RiskCode {
    if (node.kind === 'reveal') return 'new-reveal';
    if (node.kind === 'lock') return 'protection-weakened';
    if (BUDGETS.has(label)) return 'budget-raised';
    if (node.kind === 'agent') return label === 'model' || label === 'options' ? 'model-changed' : 'prompt-changed';
    if (isOffer(node) && !label.startsWith('with')) return 'prompt-changed';
    if (isOffer(node) && !setting) return 'argument-freed';
    return this.#codeOf(node, isAction(node) ? 'guard-weakened' : 'guard-bypassed');
  }

  #compareConditions(before: FlowNode, after: FlowNode): void {
    const [lost, gained] = this.#terms.unmatched(conditionsOf(before), conditionsOf(after));
    if (gained.length === 0 && (lost.length === 0 || this.#is.onlyStops(after))) return;
    const code = this.#codeOf(after, 'guard-bypassed');
    const wordsOf = (node: FlowNode, condition: Term): string | undefined =>
      enclosingRegions(node).find(({ conditions }) => conditions.includes(condition))?.wording;
    // One edit may shift many conditions, so only as many are paired as both sides have.
    const isPaired = lost.length === gained.length;
    for (const [at, one] of (gained.length > 0 ? gained : lost).entries()) {
      const other = gained.length > 0 ? lost[at] : undefined;
      const words = wordsOf(gained.length > 0 ? after : before, one);
      const isReworded = !other || wordsOf(before, other) !== words;
      const what = gained.length === 0 ? `no longer ${words}` : `${isReworded ? 'now ' : ''}${words}`;
      const inside = [
        ...sourcesIn([one]),
        ...sourcesIn([...lost, ...gained]),
        after.site,
        before.site,
        ...this.#reshapers,
      ];
      const mismatches = isPaired && other ? this.#terms.mismatches(other, one) : [];
      for (const sources of mismatches.length > 0
        ? mismatches.map((found) => [...sourcesOfMismatch(found), ...inside])
        : [inside]) {
        this.#report(after, code, what, sources);
      }
    }
  }

  /** Whether it makes a difference to an action that it stands in a region. */
  #bearsOn(region: FlowNode, action: FlowNode, relevance: Relevance): boolean {
    if (region.kind === 'if') return false;
    if (region.kind === 'try') return catches(region.codes, action) || action.kind === 'return';
    if (CLEANED.has(region.kind)) return relevance.isWatched(region);
    if (region.kind === 'retry') return relevance.holdsEffect(region) || relevance.isWatched(region);
    if (region.kind === 'timeout') return !isPassive(action) || (action.kind === 'call' && relevance.isCaught(region));
    return true;
  }

  #compareRegions(before: FlowNode, after: FlowNode): void {
    const bears = (region: FlowNode): boolean => {
      const [one, other] = region.site.isBase
        ? [region, this.#partners.get(region)]
        : [this.#partners.get(region), region];
      return Boolean(
        (one && this.#bearsOn(one, before, this.#was)) || (other && this.#bearsOn(other, after, this.#is)),
      );
    };
    const [old, now] = [enclosingRegions(before).filter(bears), enclosingRegions(after).filter(bears)];
    const tell = (region: FlowNode, isLost: boolean): void => {
      // Such a region comes and goes with a cleanup, a `parallel` or a `return`, which is reported itself.
      const isToldByOther =
        CLEANED.has(region.kind) || (region.kind === 'lane' && !this.#partners.has(region.parent as FlowNode));
      const isBound = region.kind === 'routine' && region.settings.size === 0 && after.kind !== 'return';
      if ((isToldByOther || isBound) && !this.#partners.has(region)) return;
      const words = (REGION_PHRASES[region.kind] ?? 'inside ID').replace('ID', () => `\`${region.site.step.id}\``);
      const code =
        isLost && PROTECTIONS.has(region.kind) && after.powers.writes
          ? 'protection-weakened'
          : this.#codeOf(after, 'guard-bypassed');
      const wait = region.kind === 'lock' && !this.#partners.has(region) && !isLost ? `, ${LOCK_RACE}` : '';
      const sites = [
        region.site,
        this.#partners.get(region)?.site ?? [],
        after.site,
        before.site,
        IMPLIED.has(region.kind) ? this.#reshapers : [],
      ].flat();
      this.#report(after, code, `${isLost ? 'no longer' : 'now'} runs ${words}${wait}`, sites);
    };
    const kept = old.filter((region) => now.includes(this.#partners.get(region) as FlowNode));
    const inOrder = now.filter((region) => kept.includes(this.#partners.get(region) as FlowNode));
    for (const region of old) if (!kept.includes(region)) tell(region, true);
    for (const region of now) {
      const isStricter =
        (region.kind === 'lock' && !this.#is.racesWith(region)) ||
        (region.kind === 'timeout' && !after.powers.writes && !this.#is.isCaught(region));
      if (!inOrder.includes(region) && !isStricter) tell(region, false);
    }
    for (const [at, region] of kept.entries()) {
      const partner = this.#partners.get(region) as FlowNode;
      if (partner !== inOrder[at]) tell(partner, false);
      if (!isAction(region)) this.#compareRegion(region, partner);
    }
  }

  #compareRegion(before: FlowNode, after: FlowNode): void {
    if (this.#comparedRegions.has(after)) return;
    this.#comparedRegions.add(after);
    this.#compareSettings(before, after);
    const [lost, gained] = this.#terms.unmatched(before.conditions, after.conditions);
    if (lost.length + gained.length === 0) return;
    const sources = [after.site, before.site, ...sourcesIn([...lost, ...gained]), ...this.#reshapers];
    this.#report(after, this.#codeOf(after, 'guard-bypassed'), 'waits for other steps', sources);
  }

  #swapped(first: FlowNode, second: FlowNode): void {
    const whole = first.parent as FlowNode;
    const order = `\`${first.site.step.id}\` before \`${second.site.step.id}\``;
    const what = `now starts ${order}, and a branch that fails at once keeps later ones from starting`;
    this.#report(whole, 'write-changed', what, [whole.site, second.site, first.site, ...this.#reshapers]);
  }

  #compareResult(field: string | typeof WHOLE_RESULT, effect: EffectNode): void {
    const { subject } = this;
    const [was, is] = [this.old, this.now].map(({ result }) =>
      field === WHOLE_RESULT ? result : fieldTerm(result, field),
    );
    const message = `${showRef(subject)} gives another result, which bears on ${showEffect(effect)}`;
    for (const mismatch of this.#terms.mismatches(was as Term, is as Term)) {
      const cause = partKey(subject, 'order');
      this.findings.push({
        code: riskCodeFor(effect, 'guard-weakened'),
        message,
        subject,
        sources: [...sourcesOfMismatch(mismatch), ...this.#reshapers],
        cause,
      });
    }
  }
}

export function riskCodeFor({ kind, powers }: EffectNode, ifGuard: RiskCode): RiskCode {
  if (kind === 'reveal') return 'new-reveal';
  if (powers.writes && kind === 'call') return 'write-changed';
  return powers.guard ? ifGuard : 'prompt-changed';
}

function rootOf(site: FlowSite): FlowSite {
  return site.parent ? rootOf(site.parent) : site;
}
