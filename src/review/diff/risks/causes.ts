// Finds the edit that caused each risky change, and groups all the changes with the same cause into one risk.

import type { Expr } from '../../../expr/tree.ts';
import { assertNever, canonicalJson, ownField } from '../../../expr/value.ts';
import { stepsById } from '../../../plan/address.ts';
import { groupBy } from '../../../plan/collections.ts';
import { chatOf, type Definition } from '../../../plan/definition.ts';
import { varsOf } from '../../../plan/settings.ts';
import type { Step } from '../../../plan/step.ts';
import { stepsOfAction } from '../../../plan/walk.ts';
import { capitalize, pluralize } from '../../../plan/wording.ts';
import { SETTINGS_FILE } from '../../../source/root.ts';
import { definitionFacets, IMPLEMENTATION_FACET } from '../definition-facets.ts';
import { compareFacets, exprText, type Facets, setText } from '../facets.ts';
import type { FlowSite, FlowSource } from '../flow/node.ts';
import { type ChangeDetail, type ReportedRisk, showRef } from '../report.ts';
import { stepFacets } from '../step-facets.ts';
import { IMPLEMENTATION, partKey, RISK_CODES, type RiskContext, type RiskyChange } from './risky-change.ts';

const MAX_SENTENCES = 3;
const LAYOUT = 'layout';

/** For the parts of a definition that consist of several facets, a pattern that matches their labels. */
const PART_FACETS: Record<string, RegExp> = {
  [IMPLEMENTATION]: new RegExp(`${IMPLEMENTATION_FACET.source}|^secrets\\b`),
  description: /^(description|when|limitations|instructions)\b/,
  chat: /^chat$/,
  result: /^(result|instructions)\b/,
};

interface Cause {
  /** Risky changes with equal keys are grouped into one risk. */
  key: string;
  /** The cause, worded to follow "because". */
  phrase?: string;
  source?: FlowSource;
  /**
   * Set if the cause is shared between definitions, so that it is named even when the message is about the edited step.
   */
  isShared?: boolean;
}

export function groupByCause(changes: RiskyChange[], context: RiskContext): ReportedRisk[] {
  const causes = new CauseFinder(context);
  const rank = ({ code }: RiskyChange): number => RISK_CODES.indexOf(code);
  const found = changes.toSorted((a, b) => rank(a) - rank(b)).map((change) => ({ change, cause: causes.of(change) }));
  const groups = groupBy(found, ({ change, cause }) => cause?.key ?? change.groupKey);
  return [...groups.values()].map((group) => {
    const [{ change, cause }] = group;
    const [first, ...others] = new Set(group.map((member) => member.change.message));
    const because =
      cause?.source && (cause.isShared || !isNamedInMessage(change, cause.source)) ? `, because ${cause.phrase}` : '';
    const place = change.subject ? `In ${showRef(change.subject)}, ` : '';
    const rest = others.length - (MAX_SENTENCES - 1);
    const sentences = [
      first + because,
      ...others
        .slice(0, MAX_SENTENCES - 1)
        .map((sentence) => capitalize(sentence.startsWith(place) ? sentence.slice(place.length) : sentence)),
      ...(rest > 0 ? [`The same edit leads to ${pluralize(rest, 'more difference')}`] : []),
    ];
    const subject = change.subject && { kind: change.subject.kind, name: change.subject.name };
    return { code: change.code, message: `${sentences.join('. ')}.`, ...(subject && { subject }) };
  });
}

/** Whether the message already names this source, so that "because …" would add nothing. */
function isNamedInMessage({ namedSource }: RiskyChange, source: FlowSource): boolean {
  if (namedSource?.kind === 'part' && source.kind === 'part') return namedSource.part === source.part;
  for (
    let ancestor = namedSource?.kind === 'step' ? namedSource : undefined;
    ancestor && source.kind === 'step';
    ancestor = ancestor.parent
  ) {
    if (ancestor.step.id === source.step.id || source.step.id.startsWith(`${ancestor.step.id}.`)) return true;
  }
  return false;
}

/**
 * Describes how a step arranges its children. One arm's weight changes the share of every arm, and one branch's
 * position or `after` changes how all of them run, so such an edit counts as an edit of the parent.
 */
function layoutOf({ action }: Step): string | undefined {
  switch (action.kind) {
    case 'split':
      return action.steps.map(({ weight, disabled }) => !disabled && weight).join();
    case 'parallel':
      return canonicalJson(action.steps.map(({ id, after }) => `${id} ${setText(after)}`));
    case 'call':
    case 'agent':
    case 'value':
    case 'steps':
    case 'switch':
    case 'states':
    case 'approval':
    case 'wait':
    case 'say':
    case 'sleep':
    case 'check':
    case 'return':
      return undefined;
    default:
      return assertNever(action);
  }
}

class CauseFinder {
  readonly #stepCauses = new Map<FlowSite, Cause | undefined>();
  readonly #variableAndPartCauses = new Map<string, Cause | undefined>();
  #changedIncludes: string[] | undefined;

  constructor(private readonly context: RiskContext) {}

  of({ sources = [], subject, namedSource, part }: RiskyChange): Cause | undefined {
    // Everything that a new definition does is one risk.
    if (subject && !this.context.headVersion.counterpartOf(subject)) return { key: partKey(subject, 'added') };
    for (const source of sources) {
      const cause = source.kind === 'step' ? this.#ofStep(source) : this.#ofVariableOrPart(source);
      if (!cause) continue;
      if (part === undefined || source !== namedSource || cause.source !== source || cause.isShared) return cause;
      // Each edited key of an agent is a cause of its own, unless the key differs only because the agent's input
      // changed.
      const isKeyEdited = this.#editsOf(source as FlowSite)?.some(({ field }) => field.startsWith(part));
      return isKeyEdited ? { ...cause, key: `${cause.key} ${part}` } : cause;
    }
    return undefined;
  }

  #ofVariableOrPart(source: Exclude<FlowSource, FlowSite>): Cause | undefined {
    const key = source.kind === 'var' ? source.name : ` ${partKey(source.definition, source.part)}`;
    if (!this.#variableAndPartCauses.has(key))
      this.#variableAndPartCauses.set(key, source.kind === 'var' ? this.#ofVariable(source) : this.#ofPart(source));
    return this.#variableAndPartCauses.get(key);
  }

  #ofVariable(source: FlowSource & { kind: 'var' }): Cause | undefined {
    const { base, head, renames } = this.context;
    const [oldSettings, newSettings] = [base.plan.settings, head.plan.settings];
    const differs = (before: string | null, after: string | null): boolean =>
      canonicalJson([ownField(varsOf(oldSettings, before), source.name)]) !==
      canonicalJson([ownField(varsOf(newSettings, after), source.name)]);
    const changed = [...renames.environments].filter(([name, baseName]) => differs(baseName, name));
    const [added] = changed.filter(([, baseName]) => !Object.hasOwn(oldSettings.environments, baseName));
    if (differs(null, null) || changed.some(([, baseName]) => Object.hasOwn(oldSettings.environments, baseName))) {
      return { key: `var ${source.name}`, phrase: `\`vars.${source.name}\` changed`, source };
    }
    return added && { key: `environment ${added[0]}`, phrase: `the environment \`${added[0]}\` is new`, source };
  }

  #ofPart(source: FlowSource & { kind: 'part' }): Cause | undefined {
    const { definition, part } = source;
    const { renames } = this.context;
    const [before, after] = [renames.inBase(definition), renames.inHead(definition)];
    if (!before || !after) return undefined;
    // Adding or removing `chat` changes the input too.
    if (part === 'input' && !chatOf(before) !== !chatOf(after)) return this.#ofPart({ ...source, part: 'chat' });
    const isEdited =
      part === 'name'
        ? before.name !== after.name
        : compareFacets(definitionFacets(before), definitionFacets(after)).some(
            ({ field }) => PART_FACETS[part]?.test(field) ?? field.startsWith(part),
          );
    if (!isEdited) return undefined;
    const phrase = `${showRef(after)} has another \`${part}\``;
    return this.#ofIncludedFile(before, after, source) ?? { key: partKey(after, part), phrase, source };
  }

  /** Finds the outermost edited step around a site, because adding or removing a group is one edit. */
  #ofStep(site: FlowSite): Cause | undefined {
    if (!this.#stepCauses.has(site))
      this.#stepCauses.set(site, (site.parent && this.#ofStep(site.parent)) ?? this.#ofSingleStep(site));
    return this.#stepCauses.get(site);
  }

  #counterpartOf({ definition, step, isBase }: FlowSite): Step | undefined {
    const other = (isBase ? this.context.baseVersion : this.context.headVersion).counterpartOf(definition);
    return other && stepsById(other).get(step.id);
  }

  /** Returns the facets of a step that were edited, or undefined if only one version has the step. */
  #editsOf(site: FlowSite): ChangeDetail[] | undefined {
    const other = this.#counterpartOf(site);
    const facetsOf = (step: Step): Facets => ({
      kind: step.action.kind,
      ...stepFacets(step),
      after: undefined,
      [LAYOUT]: layoutOf(step),
    });
    if (!other) return undefined;
    const [oldStep, newStep] = site.isBase ? [site.step, other] : [other, site.step];
    return compareFacets(facetsOf(oldStep), facetsOf(newStep));
  }

  #ofSingleStep(site: FlowSite): Cause | undefined {
    const { definition, step, isBase } = site;
    const { base, head, renames } = this.context;
    const edits = this.#editsOf(site);
    const keys = edits?.map(({ field }) => field);
    if (keys?.length === 0) return undefined;
    const [before, after] = [renames.inBase(definition), renames.inHead(definition)];
    const other = this.#counterpartOf(site);
    const [oldStep, newStep] = isBase ? [step, other] : [other, step];
    if (before && after && oldStep && newStep && keys?.join() === LAYOUT) {
      const [oldIds, newIds] = [oldStep, newStep].map(({ action }) => stepsOfAction(action).map(({ id }) => id)) as [
        string[],
        string[],
      ];
      const isMoved = (id: string): boolean =>
        oldIds.includes(id) !== newIds.includes(id) && stepsById(before).has(id) && stepsById(after).has(id);
      // Moving a step is one edit, although it changes both its old parent and its new one.
      if ([...oldIds, ...newIds].some(isMoved)) return { key: partKey(after, 'order') };
    }
    const shared = oldStep && newStep && this.#ofMigration(oldStep, newStep, site);
    const { origins } = isBase ? base : head;
    // A skill's inherited steps are written in its base.
    const file =
      step.id.startsWith('skill.') || !stepsById(definition).has(step.id) ? undefined : origins.of(step).file;
    const definingFile =
      file && file !== origins.of(definition).file ? file : after ? head.origins.of(after).file : undefined;
    const phrase = `step \`${step.id}\` ${keys ? 'changed' : isBase ? 'is removed' : 'is new'}`;
    // An offer's id is its callee's name, so replacing an offer looks like a removal and an addition. All such edits of
    // one agent share a cause.
    const id =
      !keys && step.action.kind === 'call' && site.parent?.step.action.kind === 'agent'
        ? `${site.parent.step.id} offers`
        : step.id;
    // One edit of a YAML anchor shows as the same edit in each step that uses it.
    const unshared = {
      key: definingFile ? `${definingFile} ${edits ? JSON.stringify(edits) : id}` : partKey(definition, 'removed'),
      phrase,
      source: site,
    };
    return shared || (before && after && this.#ofIncludedFile(before, after, site)) || unshared;
  }

  /**
   * Recognizes the edit that `migrate` makes: a call moves to the replacement and passes the same values under new
   * names.
   */
  #ofMigration({ action: oldAction }: Step, { action: newAction }: Step, source: FlowSite): Cause | undefined {
    if (oldAction.kind !== 'call' || newAction.kind !== 'call' || oldAction.target.kind !== newAction.target.kind)
      return undefined;
    if (this.context.head.plan.find(oldAction.target)?.deprecated?.use !== newAction.target.name) return undefined;
    const values = (expr: Expr | undefined): (string | undefined)[] =>
      expr?.t === 'object' ? expr.entries.flatMap(({ value }) => values(value)) : expr ? [exprText(expr)] : [];
    const [fewer = [], more = []] = [values(oldAction.with), values(newAction.with)].sort(
      (a, b) => a.length - b.length,
    );
    if (!fewer.every((value) => more.includes(value))) return undefined;
    const phrase = `the callers of the deprecated ${showRef(oldAction.target)} move to its replacement`;
    return { key: `migration ${showRef(oldAction.target)}`, phrase, source, isShared: true };
  }

  /**
   * If a definition's own file is unchanged, the cause is an included schema or text file, which other definitions may
   * share.
   */
  #ofIncludedFile(before: Definition, after: Definition, source: FlowSource): Cause | undefined {
    const { base, head } = this.context;
    if (base.texts.get(base.origins.of(before).file) !== head.texts.get(head.origins.of(after).file)) return undefined;
    if (!this.#changedIncludes) {
      const { definitions, tests, evaluations } = head.discovery;
      const catalogFiles = new Set([
        SETTINGS_FILE,
        ...[...definitions, ...tests, ...evaluations].map(({ file }) => file),
        ...head.evaluations.flatMap(({ cases }) => cases[0]?.at.file ?? []),
      ]);
      this.#changedIncludes = [...head.texts].flatMap(([file, text]) =>
        catalogFiles.has(file) || (base.texts.get(file) ?? text) === text ? [] : file,
      );
    }
    const [file, another] = this.#changedIncludes;
    return file && !another
      ? { key: `file ${file}`, phrase: `\`${file}\` changed`, source, isShared: true }
      : undefined;
  }
}
