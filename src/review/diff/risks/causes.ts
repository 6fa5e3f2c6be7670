// Finds the edit behind each finding, and makes one risk of all that follow from one edit.
import { ownField } from '../../../expr/fields.ts';
import type { Expr } from '../../../expr/tree.ts';
import { canonical } from '../../../expr/value.ts';
import { stepsById } from '../../../plan/address.ts';
import { groupBy } from '../../../plan/collections.ts';
import type { Definition } from '../../../plan/definition.ts';
import { varsOf } from '../../../plan/settings.ts';
import type { Step } from '../../../plan/step.ts';
import { stepsOfAction } from '../../../plan/walk.ts';
import { capitalize, pluralize } from '../../../plan/wording.ts';
import { SETTINGS_FILE } from '../../../source/root.ts';
import { definitionFacets } from '../definition-facets.ts';
import { compareFacets, exprText, type Facets, setText } from '../facets.ts';
import type { FlowSite, FlowSource } from '../flow/node.ts';
import { type ChangeDetail, type Risk, showRef } from '../report.ts';
import { stepFacets } from '../step-facets.ts';
import { IMPLEMENTATION, partKey, RISK_CODES, type RiskContext, type RiskyChange } from './risky-change.ts';

const MOST_SENTENCES = 3;
const LAYOUT = 'layout';

/** The keys of a definition that make up a part, where they are not just the one of its name. */
const PART_KEYS: Record<string, RegExp> = {
  [IMPLEMENTATION]: /^(runs|http|command|mcp|secrets)\b/,
  description: /^(description|when|limitations|instructions)\b/,
  result: /^(result|instructions)\b/,
};

interface Cause {
  key: string;
  /** Follows "because". */
  words?: string;
  source?: FlowSource;
  /** The cause is worth naming even where the message speaks of its source. */
  isShared?: boolean;
}

export function groupByCause(findings: RiskyChange[], context: RiskContext): Risk[] {
  const causes = new Causes(context);
  const rank = ({ code }: RiskyChange): number => RISK_CODES.indexOf(code);
  const found = findings
    .toSorted((a, b) => rank(a) - rank(b))
    .map((finding) => ({ finding, cause: causes.of(finding) }));
  const groups = groupBy(found, ({ finding, cause }) => cause?.key ?? finding.cause);
  return [...groups.values()].map((group) => {
    const [{ finding, cause }] = group;
    const [first, ...others] = new Set(group.map((one) => one.finding.message));
    const because =
      cause?.source && (cause.isShared || !isAbout(finding, cause.source)) ? `, because ${cause.words}` : '';
    const place = finding.subject ? `In ${showRef(finding.subject)}, ` : '';
    const rest = others.length - (MOST_SENTENCES - 1);
    const sentences = [
      first + because,
      ...others
        .slice(0, MOST_SENTENCES - 1)
        .map((one) => capitalize(one.startsWith(place) ? one.slice(place.length) : one)),
      ...(rest > 0 ? [`The same edit leads to ${pluralize(rest, 'more difference')}`] : []),
    ];
    const subject = finding.subject && { kind: finding.subject.kind, name: finding.subject.name };
    return { code: finding.code, message: `${sentences.join('. ')}.`, ...(subject && { subject }) };
  });
}

function isAbout({ about }: RiskyChange, source: FlowSource): boolean {
  if (about?.kind === 'part' && source.kind === 'part') return about.part === source.part;
  for (let at = about?.kind === 'step' ? about : undefined; at && source.kind === 'step'; at = at.parent) {
    if (at.step.id === source.step.id || source.step.id.startsWith(`${at.step.id}.`)) return true;
  }
  return false;
}

/** One arm's weight decides the share of every other, and one branch's place or `after` how all run, so these are the whole's. */
function layoutOf({ action }: Step): string | undefined {
  if (action.kind === 'split') return action.steps.map(({ weight, disabled }) => !disabled && weight).join();
  return action.kind === 'parallel'
    ? canonical(action.steps.map(({ id, after }) => `${id} ${setText(after)}`))
    : undefined;
}

class Causes {
  readonly #ofSteps = new Map<FlowSite, Cause | undefined>();
  readonly #ofOthers = new Map<string, Cause | undefined>();
  #included: string[] | undefined;

  constructor(private readonly context: RiskContext) {}

  of({ sources = [], subject, about, part }: RiskyChange): Cause | undefined {
    // Whatever a new definition does, there is one thing to review.
    if (subject && !this.context.now.counterpartOf(subject)) return { key: partKey(subject, 'added') };
    for (const source of sources) {
      const cause = source.kind === 'step' ? this.#ofStep(source) : this.#ofOther(source);
      if (!cause) continue;
      if (part === undefined || source !== about || cause.source !== source || cause.isShared) return cause;
      // The keys of an agent are edited one by one, unless they differ because of what the agent is given.
      const isOwnKey = this.#editsOf(source as FlowSite)?.some(({ field }) => field.startsWith(part));
      return isOwnKey ? { ...cause, key: `${cause.key} ${part}` } : cause;
    }
    return undefined;
  }

  #ofOther(source: Exclude<FlowSource, FlowSite>): Cause | undefined {
    const key = source.kind === 'var' ? source.name : ` ${partKey(source.definition, source.part)}`;
    if (!this.#ofOthers.has(key))
      this.#ofOthers.set(key, source.kind === 'var' ? this.#ofVariable(source) : this.#ofPart(source));
    return this.#ofOthers.get(key);
  }

  #ofVariable(source: FlowSource & { kind: 'var' }): Cause | undefined {
    const { base, head, renames } = this.context;
    const [old, now] = [base.plan.settings, head.plan.settings];
    const differs = (was: string | null, is: string | null): boolean =>
      canonical([ownField(varsOf(old, was), source.name)]) !== canonical([ownField(varsOf(now, is), source.name)]);
    const changed = [...renames.environments].filter(([name, former]) => differs(former, name));
    const [added] = changed.filter(([, former]) => !Object.hasOwn(old.environments, former));
    if (differs(null, null) || changed.some(([, former]) => Object.hasOwn(old.environments, former))) {
      return { key: `var ${source.name}`, words: `\`vars.${source.name}\` changed`, source };
    }
    return added && { key: `environment ${added[0]}`, words: `the environment \`${added[0]}\` is new`, source };
  }

  #ofPart(source: FlowSource & { kind: 'part' }): Cause | undefined {
    const { definition, part } = source;
    const { renames } = this.context;
    const [before, after] = [renames.formerOf(definition), renames.heirOf(definition)];
    if (!before || !after) return undefined;
    const isEdited =
      part === 'name'
        ? before.name !== after.name
        : compareFacets(definitionFacets(before), definitionFacets(after)).some(
            ({ field }) => PART_KEYS[part]?.test(field) ?? field.startsWith(part),
          );
    if (!isEdited) return undefined;
    const words = `${showRef(after)} has another \`${part}\``;
    return this.#ofIncludedFile(before, after, source) ?? { key: partKey(after, part), words, source };
  }

  /** The outermost edited step around a site, since adding or removing a group is one edit. */
  #ofStep(site: FlowSite): Cause | undefined {
    if (!this.#ofSteps.has(site))
      this.#ofSteps.set(site, (site.parent && this.#ofStep(site.parent)) ?? this.#ofOwnStep(site));
    return this.#ofSteps.get(site);
  }

  #counterpartOf({ definition, step, isBase }: FlowSite): Step | undefined {
    const other = (isBase ? this.context.old : this.context.now).counterpartOf(definition);
    return other && stepsById(other).get(step.id);
  }

  /** Undefined for a step that only one side has. */
  #editsOf(site: FlowSite): ChangeDetail[] | undefined {
    const other = this.#counterpartOf(site);
    const facetsOf = (step: Step): Facets => ({
      kind: step.action.kind,
      ...stepFacets(step),
      after: undefined,
      [LAYOUT]: layoutOf(step),
    });
    if (!other) return undefined;
    const [was, is] = site.isBase ? [site.step, other] : [other, site.step];
    return compareFacets(facetsOf(was), facetsOf(is));
  }

  #ofOwnStep(site: FlowSite): Cause | undefined {
    const { definition, step, isBase } = site;
    const { base, head, renames } = this.context;
    const edits = this.#editsOf(site);
    const keys = edits?.map(({ field }) => field);
    if (keys?.length === 0) return undefined;
    const [before, after] = [renames.formerOf(definition), renames.heirOf(definition)];
    const other = this.#counterpartOf(site);
    const [was, is] = isBase ? [step, other] : [other, step];
    if (before && after && was && is && keys?.join() === LAYOUT) {
      const [old, now] = [was, is].map(({ action }) => stepsOfAction(action).map(({ id }) => id)) as [
        string[],
        string[],
      ];
      const isMoved = (id: string): boolean =>
        old.includes(id) !== now.includes(id) && stepsById(before).has(id) && stepsById(after).has(id);
      // A step that moves is one edit, though it changes both the place that it leaves and the one that it enters.
      if ([...old, ...now].some(isMoved)) return { key: partKey(after, 'order') };
    }
    const shared = was && is && this.#ofMigration(was, is, site);
    const { origins } = isBase ? base : head;
    // A skill's inherited steps are written in its base.
    const file =
      step.id.startsWith('skill.') || !stepsById(definition).has(step.id) ? undefined : origins.of(step).file;
    const home = file && file !== origins.of(definition).file ? file : after ? head.origins.of(after).file : undefined;
    const words = `step \`${step.id}\` ${keys ? 'changed' : isBase ? 'is removed' : 'is new'}`;
    // An offer has no id of its own to tell a replacement from a removal and an addition.
    const id =
      !keys && step.action.kind === 'call' && site.parent?.step.action.kind === 'agent'
        ? `${site.parent.step.id} offers`
        : step.id;
    // One edit of a YAML anchor shows as the same edit in each step that uses it.
    const own = {
      key: home ? `${home} ${edits ? JSON.stringify(edits) : id}` : partKey(definition, 'removed'),
      words,
      source: site,
    };
    return shared || (before && after && this.#ofIncludedFile(before, after, site)) || own;
  }

  /** `migrate` moves every caller to a successor, and passes the same values under that one's names. */
  #ofMigration({ action: was }: Step, { action: is }: Step, source: FlowSite): Cause | undefined {
    if (was.kind !== 'call' || is.kind !== 'call' || was.target.kind !== is.target.kind) return undefined;
    if (this.context.head.plan.find(was.target)?.deprecated?.use !== is.target.name) return undefined;
    const values = (expr: Expr | undefined): (string | undefined)[] =>
      expr?.t === 'object' ? expr.entries.flatMap(({ value }) => values(value)) : expr ? [exprText(expr)] : [];
    const [fewer = [], more = []] = [values(was.with), values(is.with)].sort((a, b) => a.length - b.length);
    if (!fewer.every((value) => more.includes(value))) return undefined;
    const words = `the callers of the deprecated ${showRef(was.target)} move to its successor`;
    return { key: `migration ${showRef(was.target)}`, words, source, isShared: true };
  }

  /** A definition whose own file is as before has changed through a schema or a text that others may share. */
  #ofIncludedFile(before: Definition, after: Definition, source: FlowSource): Cause | undefined {
    const { base, head } = this.context;
    if (base.texts.get(base.origins.of(before).file) !== head.texts.get(head.origins.of(after).file)) return undefined;
    if (!this.#included) {
      const { definitions, tests } = head.discovery;
      const own = new Set([SETTINGS_FILE, ...[...definitions, ...tests].map(({ file }) => file)]);
      this.#included = [...head.texts].flatMap(([file, text]) =>
        own.has(file) || (base.texts.get(file) ?? text) === text ? [] : file,
      );
    }
    const [file, another] = this.#included;
    return file && !another ? { key: `file ${file}`, words: `\`${file}\` changed`, source, isShared: true } : undefined;
  }
}
