// Compares the old and the new flow of a routine, and reports each difference that can influence a write, a guard (a
// check or an approval) or what a model reads. `../flow/node.ts` explains flows, and `../flow/term.ts` the symbolic
// values in them.

import type { Routine } from '../../../plan/definition.ts';
import { readsUser } from '../flow/conversation.ts';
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
  NODE_TRAITS,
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

const BUDGET_KEYS = new Set(['max_turns', 'max_tokens', 'max_cost', 'max_context', 'max_repairs', 'judge.max']);
const MAX_STRUCTURAL_EDITS = 50;

export function compareFlows(subject: Routine, oldFlow: Flow, newFlow: Flow, usage: CallerUsage): RiskyChange[] {
  return new FlowComparison(subject, oldFlow, newFlow, usage).changes;
}

/**
 * Pairs the nodes of two flows, and then reports the removed and added actions, the changed ones, any new order, and
 * changes to the fields of the result that callers read.
 */
class FlowComparison {
  readonly changes: RiskyChange[] = [];
  readonly #partners: Map<FlowNode, FlowNode>;
  readonly #comparer: TermComparer;
  readonly #oldRelevance: Relevance;
  readonly #newRelevance: Relevance;
  readonly #comparedRegions = new Set<FlowNode>();
  /**
   * The places where a node was added, removed or given another callee. Such an edit can change a value or a `parallel`
   * far away, so these are the last candidates for a cause.
   */
  readonly #structuralEdits: FlowSource[];

  constructor(
    private readonly subject: Routine,
    private readonly oldFlow: Flow,
    private readonly newFlow: Flow,
    usage: CallerUsage,
  ) {
    this.#partners = matchNodes(oldFlow, newFlow);
    this.#comparer = new TermComparer((node, other) => this.#partners.get(node) === other);
    [this.#oldRelevance, this.#newRelevance] = [new Relevance(oldFlow, usage), new Relevance(newFlow, usage)];
    const isUnmatched = (node: FlowNode): boolean =>
      node.kind !== 'if' && !node.isRedundant && this.#partners.get(node)?.key !== node.key;
    const sourcesAt = ({ nodes }: Flow, other: Flow): FlowSource[] =>
      nodes
        .filter(isUnmatched)
        .slice(0, MAX_STRUCTURAL_EDITS)
        .flatMap((node) => [node.site, ...this.#disablingSources(node, other)]);
    this.#structuralEdits = [...sourcesAt(oldFlow, newFlow), ...sourcesAt(newFlow, oldFlow)];

    for (const node of oldFlow.nodes) if (isAction(node) && !this.#partners.has(node)) this.#reportRemoved(node);
    const paired: [FlowNode, FlowNode][] = [];
    for (const after of newFlow.nodes) {
      const before = this.#partners.get(after);
      if (before) paired.push([before, after]);
      else if (isAction(after)) this.#reportAdded(after);
    }

    for (const [before, after] of paired) {
      if (after.kind === 'call') this.#compareUserArguments(before, after);
      if (isAction(after) && this.#effectOf(after)) this.#compareAction(before, after);
    }
    for (const [before, after] of paired) {
      if (!isAction(after) && (this.#oldRelevance.isRead(before) || this.#newRelevance.isRead(after)))
        this.#compareRegion(before, after);
    }

    const relevant = paired.filter(([, after]) => this.#effectOf(after));
    for (const { pair, phrase, other } of findReorderings(relevant, newFlow, this.#newRelevance)) {
      const [before, after] = pair;
      const sources = [after.site, before.site, other.site];
      this.#report(after, this.#codeOf(after, 'guard-bypassed'), `${phrase} ${showNode(other)}`, sources);
    }
    for (const [first, second] of findSwappedBranches(paired, this.#newRelevance)) this.#reportSwapped(first, second);
    for (const [field, effect] of usage.reads) this.#compareResult(field, effect);
    this.#compareSaid();
  }

  #effectOf(node: FlowNode): EffectNode | undefined {
    return [node, this.#partners.get(node) ?? node]
      .map((either) => this.#newRelevance.effects.get(either) ?? this.#oldRelevance.effects.get(either))
      .find(Boolean);
  }

  #report(node: FlowNode, code: RiskCode, what: string, sources: FlowSource[], part?: string): void {
    const { subject } = this;
    const { definition } = node.site;
    const isInlined = definition !== rootOf(node.site).definition;
    const effect = this.#effectOf(node);
    const consequence = effect && !isEffect(node) ? `, which bears on ${showEffect(effect, subject)}` : '';
    const name = `${showNode(node)}${isInlined ? ` in ${showRef(definition)}` : ''}`;
    const subjectPhrase = name === 'the agent' ? showRef(subject) : `In ${showRef(subject)}, ${name}`;
    const groupKey = partKey(subject, 'order');
    this.changes.push({
      code,
      message: `${subjectPhrase} ${what}${consequence}`,
      subject,
      sources,
      namedSource: node.site,
      groupKey,
      part,
    });
  }

  /**
   * Returns the risk code for a change to a node, by the effect that it influences. `ifGuard` is the code to use if
   * that effect is a guard.
   */
  #codeOf(node: FlowNode, ifGuard: RiskCode): RiskCode {
    return riskCodeFor(this.#effectOf(node) ?? node, ifGuard);
  }

  /**
   * For a node that only one flow has, returns the sources of the conditions that disable its step in the other flow.
   */
  #disablingSources({ site }: FlowNode, other: Flow): FlowSource[] {
    const ids = new Set<string>();
    for (let ancestor: FlowSite | undefined = site; ancestor; ancestor = ancestor.parent) ids.add(ancestor.step.id);
    return sourcesIn([...other.disabledSteps].flatMap(([{ id }, condition]) => (ids.has(id) ? condition : [])));
  }

  #reportRemoved(node: FlowNode): void {
    if (!this.#oldRelevance.effects.has(node) || node.kind === 'reveal') return;
    const { writes, guard } = node.capabilities;
    // If only its result mattered, the nodes that read the result now read something else, and are reported for that.
    if (!writes && !guard && !this.#oldRelevance.successMatters(node) && node.kind !== 'return' && !isOffer(node))
      return;
    const disabling = this.#disablingSources(node, this.newFlow);
    const isCleanup = enclosingRegions(node).some(({ kind }) => NODE_TRAITS[kind].isCleanup);
    const ifGuard = isOffer(node) ? 'prompt-changed' : guard ? 'guard-removed' : 'guard-weakened';
    const code = writes && isCleanup ? 'protection-weakened' : this.#codeOf(node, ifGuard);
    this.#report(node, code, disabling.length > 0 ? 'is disabled' : 'is removed', [node.site, ...disabling]);
  }

  /** Reports a new action. One that can only stop the run removes no protection, and is not a risk. */
  #reportAdded(node: FlowNode): void {
    const sources = [node.site, ...this.#disablingSources(node, this.oldFlow)];
    const { writes } = node.capabilities;
    if (node.kind === 'reveal') {
      if (!node.isReportedInCallee)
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
      if (this.#newRelevance.effects.has(node))
        this.#report(node, this.#codeOf(node, 'guard-bypassed'), 'is new', sources);
    } else if (this.#newRelevance.isCaught(node)) {
      this.#report(node, 'write-changed', 'is new, and if it fails the run goes on in another way', sources);
    } else if (this.#newRelevance.comesBetweenWriteAndState(node)) {
      this.#report(node, 'write-changed', 'is new, and if it fails after a write, nothing is remembered', sources);
    }
  }

  #compareAction(before: FlowNode, after: FlowNode): void {
    const sites = [after.site, before.site];
    if (before.key !== after.key && before.callee) {
      const code = after.capabilities.writes ? 'new-reach' : this.#codeOf(after, 'guard-weakened');
      this.#report(after, code, `takes the place of one of ${showRef(before.callee)}`, sites);
      return;
    }
    this.#compareSettings(before, after);
    if (after.kind === 'reveal') return;
    const [oldAction, newAction] = [before.site.step.action, after.site.step.action];
    const widened =
      oldAction.kind === 'approval' &&
      newAction.kind === 'approval' &&
      widenedRoles(oldAction.approvers, newAction.approvers);
    if (widened && after.kind === 'approval')
      this.#report(after, 'guard-weakened', `may now be decided by ${widened}`, sites);
    // An offer has the same conditions as its agent, which reports them.
    if (!isOffer(after)) this.#compareConditions(before, after);
    this.#compareRegions(before, after);
  }

  #compareSettings(before: FlowNode, after: FlowNode): void {
    for (const label of new Set([...after.settings.keys(), ...before.settings.keys()])) {
      const [oldSetting, newSetting] = [before.settings.get(label), after.settings.get(label)];
      const mismatches = this.#comparer.mismatches(oldSetting?.value ?? ABSENT, newSetting?.value ?? ABSENT);
      if (mismatches.length === 0 || !this.#settingMatters(label, before, after)) continue;
      const code = this.#codeOfSetting(after, label, newSetting);
      for (const mismatch of mismatches) {
        const sources = sourcesOfMismatch(mismatch, after.site, before.site);
        if (!oldSetting || !newSetting) sources.push(...sourcesIn([before.args ?? [], after.args ?? []].flat()));
        sources.push(...this.#structuralEdits);
        this.#report(
          after,
          code,
          describeSettingChange(after, label, oldSetting, newSetting),
          sources,
          after.kind === 'agent' ? label : undefined,
        );
      }
    }
  }

  /**
   * An argument that is made from `run.user` keeps a call to that user's own data, so it is a guard even in a read. The
   * arguments of a write are reported anyway, as is one that a model is now free to choose.
   */
  #compareUserArguments(before: FlowNode, after: FlowNode): void {
    for (const [label, oldSetting] of before.settings) {
      const newSetting = after.settings.get(label);
      if (!readsUser(oldSetting.value) || (isOffer(after) ? !newSetting : after.capabilities.writes)) continue;
      for (const mismatch of this.#comparer.mismatches(oldSetting.value, newSetting?.value ?? ABSENT)) {
        const what = describeSettingChange(after, label, oldSetting, newSetting);
        this.#report(after, 'guard-weakened', what, sourcesOfMismatch(mismatch, after.site, before.site));
      }
    }
  }

  /** Reports data that is newly said, if an effect reads it in the history of a later message. */
  #compareSaid(): void {
    const { subject, oldFlow, newFlow } = this;
    const effect = this.#newRelevance.historyReader;
    if (!effect || !this.#oldRelevance.historyReader) return;
    const valuesOf = ({ said }: Flow): Term[] => said.map(({ value }) => value);
    const [, gained] = this.#comparer.unmatched(valuesOf(oldFlow), valuesOf(newFlow));
    for (const { value, source } of newFlow.said) {
      if (!gained.includes(value)) continue;
      const speaker = source.kind === 'step' ? `In ${showRef(subject)}, step \`${source.step.id}\`` : showRef(subject);
      this.changes.push({
        code: riskCodeFor(effect, 'guard-weakened'),
        message: `${speaker} says other data, which through the history bears on ${showEffect(effect, subject)}`,
        subject,
        sources: [source, ...sourcesIn([value]), ...this.#structuralEdits],
        namedSource: source,
        groupKey: partKey(subject, 'order'),
      });
    }
  }

  /** Whether a change to this setting can be a risk. */
  #settingMatters(label: string, before: FlowNode, after: FlowNode): boolean {
    const isCaught = (): boolean => this.#oldRelevance.isCaught(before) || this.#newRelevance.isCaught(after);
    if (label === 'parallel' || label === 'code') return isCaught();
    if (label === 'concurrency') return this.#newRelevance.containsEffect(after) || isCaught();
    if (after.kind === 'check' && label === 'message') return this.#newRelevance.errorReaderOf(after) !== undefined;
    if (label === 'judge.max' && !after.settings.has(label)) return false;
    if (!BUDGET_KEYS.has(label)) return true;
    const [oldBudget, newBudget] = [before, after].map(
      ({ settings }) => stripSources(settings.get(label)?.value ?? ABSENT).value ?? Number.POSITIVE_INFINITY,
    );
    // A lower budget only stops an agent sooner, but a shorter context changes what its model reads.
    return (newBudget as number) > (oldBudget as number) || label === 'max_context' || isCaught();
  }

  #codeOfSetting(node: FlowNode, label: string, setting: NodeSetting | undefined): RiskCode {
    if (node.kind === 'reveal') return 'new-reveal';
    if (node.kind === 'lock') return 'protection-weakened';
    if (BUDGET_KEYS.has(label)) return 'budget-raised';
    if (node.kind === 'agent') return label === 'model' || label === 'options' ? 'model-changed' : 'prompt-changed';
    if (label === 'handoff' && setting) return 'new-reach';
    if (isOffer(node) && !label.startsWith('with')) return 'prompt-changed';
    if (isOffer(node) && !setting) return 'argument-freed';
    return this.#codeOf(node, isAction(node) ? 'guard-weakened' : 'guard-bypassed');
  }

  /**
   * Reports an action that runs under other conditions. Running more often is safe for one that can only stop the run.
   */
  #compareConditions(before: FlowNode, after: FlowNode): void {
    const [lost, gained] = this.#comparer.unmatched(conditionsOf(before), conditionsOf(after));
    if (gained.length === 0 && (lost.length === 0 || this.#newRelevance.canOnlyStopRun(after))) return;
    const code = this.#codeOf(after, 'guard-bypassed');
    const phraseOf = (node: FlowNode, condition: Term): string | undefined =>
      enclosingRegions(node).find(({ conditions }) => conditions.includes(condition))?.conditionText;
    // One edit may shift many conditions, so only as many are paired as both sides have.
    const isPaired = lost.length === gained.length;
    for (const [index, condition] of (gained.length > 0 ? gained : lost).entries()) {
      const other = gained.length > 0 ? lost[index] : undefined;
      const phrase = phraseOf(gained.length > 0 ? after : before, condition);
      const isReworded = !other || phraseOf(before, other) !== phrase;
      const what = gained.length === 0 ? `no longer ${phrase}` : `${isReworded ? 'now ' : ''}${phrase}`;
      const candidateSources = [
        ...sourcesIn([condition]),
        ...sourcesIn([...lost, ...gained]),
        after.site,
        before.site,
        ...this.#structuralEdits,
      ];
      const mismatches = isPaired && other ? this.#comparer.mismatches(other, condition) : [];
      for (const sources of mismatches.length > 0
        ? mismatches.map((found) => [...sourcesOfMismatch(found), ...candidateSources])
        : [candidateSources]) {
        this.#report(after, code, what, sources);
      }
    }
  }

  /** Whether being inside a region makes any difference to an action. */
  #regionAffects(region: FlowNode, action: FlowNode, relevance: Relevance): boolean {
    if (region.kind === 'if') return false;
    if (region.kind === 'try') return catches(region.codes, action) || action.kind === 'return';
    if (NODE_TRAITS[region.kind].hasCleanup) return relevance.isOutcomeRead(region);
    if (region.kind === 'retry') return relevance.containsEffect(region) || relevance.isOutcomeRead(region);
    if (region.kind === 'timeout') return !isPassive(action) || (action.kind === 'call' && relevance.isCaught(region));
    return true;
  }

  /**
   * Reports the regions, such as a lock or a retry, that an action has entered or left, or that are nested differently.
   */
  #compareRegions(before: FlowNode, after: FlowNode): void {
    const affects = (region: FlowNode): boolean => {
      const [oldRegion, newRegion] = region.site.isBase
        ? [region, this.#partners.get(region)]
        : [this.#partners.get(region), region];
      return Boolean(
        (oldRegion && this.#regionAffects(oldRegion, before, this.#oldRelevance)) ||
          (newRegion && this.#regionAffects(newRegion, after, this.#newRelevance)),
      );
    };
    const [oldRegions, newRegions] = [
      enclosingRegions(before).filter(affects),
      enclosingRegions(after).filter(affects),
    ];
    const reportRegion = (region: FlowNode, isLost: boolean): void => {
      // Such a region is added or removed together with a cleanup, a `parallel` or a `return`, which is reported
      // instead.
      const isReportedElsewhere =
        NODE_TRAITS[region.kind].hasCleanup ||
        (region.kind === 'branch' && !this.#partners.has(region.parent as FlowNode));
      const isReturnScope = region.kind === 'routine' && region.settings.size === 0 && after.kind !== 'return';
      if ((isReportedElsewhere || isReturnScope) && !this.#partners.has(region)) return;
      const phrase = (REGION_PHRASES[region.kind] ?? 'inside ID').replace('ID', () => `\`${region.site.step.id}\``);
      const code =
        isLost && NODE_TRAITS[region.kind].protectsWrites && after.capabilities.writes
          ? 'protection-weakened'
          : this.#codeOf(after, 'guard-bypassed');
      const lockNote = region.kind === 'lock' && !this.#partners.has(region) && !isLost ? `, ${LOCK_RACE}` : '';
      const sites = [
        region.site,
        this.#partners.get(region)?.site ?? [],
        after.site,
        before.site,
        NODE_TRAITS[region.kind].isImplied ? this.#structuralEdits : [],
      ].flat();
      this.#report(after, code, `${isLost ? 'no longer' : 'now'} runs ${phrase}${lockNote}`, sites);
    };
    const paired = oldRegions.filter((region) => newRegions.includes(this.#partners.get(region) as FlowNode));
    const inOrder = newRegions.filter((region) => paired.includes(this.#partners.get(region) as FlowNode));
    for (const region of oldRegions) if (!paired.includes(region)) reportRegion(region, true);
    for (const region of newRegions) {
      const isStricter =
        (region.kind === 'lock' && !this.#newRelevance.concurrentWrite(region)) ||
        (region.kind === 'timeout' && !after.capabilities.writes && !this.#newRelevance.isCaught(region));
      if (!inOrder.includes(region) && !isStricter) reportRegion(region, false);
    }
    for (const [index, region] of paired.entries()) {
      const partner = this.#partners.get(region) as FlowNode;
      if (partner !== inOrder[index]) reportRegion(partner, false);
      if (!isAction(region)) this.#compareRegion(region, partner);
    }
  }

  #compareRegion(before: FlowNode, after: FlowNode): void {
    if (this.#comparedRegions.has(after)) return;
    this.#comparedRegions.add(after);
    this.#compareSettings(before, after);
    const [lost, gained] = this.#comparer.unmatched(before.conditions, after.conditions);
    if (lost.length + gained.length === 0) return;
    const sources = [after.site, before.site, ...sourcesIn([...lost, ...gained]), ...this.#structuralEdits];
    this.#report(after, this.#codeOf(after, 'guard-bypassed'), 'waits for other steps', sources);
  }

  #reportSwapped(first: FlowNode, second: FlowNode): void {
    const parallel = first.parent as FlowNode;
    const order = `\`${first.site.step.id}\` before \`${second.site.step.id}\``;
    const what = `now starts ${order}, and a branch that fails at once keeps later ones from starting`;
    this.#report(parallel, 'write-changed', what, [parallel.site, second.site, first.site, ...this.#structuralEdits]);
  }

  #compareResult(field: string | typeof WHOLE_RESULT, effect: EffectNode): void {
    const { subject } = this;
    const [oldTerm, newTerm] = [this.oldFlow, this.newFlow].map(({ result }) =>
      field === WHOLE_RESULT ? result : fieldTerm(result, field),
    );
    const message = `${showRef(subject)} gives another result, which bears on ${showEffect(effect)}`;
    for (const mismatch of this.#comparer.mismatches(oldTerm as Term, newTerm as Term)) {
      const groupKey = partKey(subject, 'order');
      this.changes.push({
        code: riskCodeFor(effect, 'guard-weakened'),
        message,
        subject,
        sources: [...sourcesOfMismatch(mismatch), ...this.#structuralEdits],
        groupKey,
      });
    }
  }
}

/** Returns the risk code for a change that influences this effect. `ifGuard` is the code to use if it is a guard. */
export function riskCodeFor({ kind, capabilities }: EffectNode, ifGuard: RiskCode): RiskCode {
  if (kind === 'reveal') return 'new-reveal';
  if (capabilities.writes && kind === 'call') return 'write-changed';
  return capabilities.guard ? ifGuard : 'prompt-changed';
}

function rootOf(site: FlowSite): FlowSite {
  return site.parent ? rootOf(site.parent) : site;
}
