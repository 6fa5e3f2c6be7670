// The risks to the users of conversations: more people can talk to a definition, a request is no longer kept to its
// user, or more sensitive data is said.
import type { Expr } from '../../../expr/tree.ts';
import { chatOf, type Definition, type Tool } from '../../../plan/definition.ts';
import type { Ref } from '../../../plan/reference.ts';
import type { Step } from '../../../plan/step.ts';
import { findMark } from '../../../sensitive/schema-marks.ts';
import { TaintSummaries } from '../../../sensitive/summaries.ts';
import { computedFrom, hopsOf, type Taint } from '../../../sensitive/taint.ts';
import { definitionFacets, IMPLEMENTATION_FACET } from '../definition-facets.ts';
import { startersOf } from '../external-callers.ts';
import { compareFacets, setText } from '../facets.ts';
import type { FlowSource } from '../flow/node.ts';
import { showRef } from '../report.ts';
import type { DiffSide } from '../sides.ts';
import { IMPLEMENTATION, partKey, type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';

/** Reports a definition that gains `chat`, since a token that may only chat can then start it. */
export function newChatRisks(before: Definition, after: Definition, { head }: RiskContext): RiskyChange[] {
  if (chatOf(before) || !chatOf(after)) return [];
  const roles = startersOf(after, head);
  if (roles?.length === 0) return [];
  const who = roles ? `the roles \`${setText(roles)}\`` : 'anyone who may chat';
  return [
    riskInPart(after, 'chat', 'starters-widened', `${showRef(after)} now has \`chat\`, so ${who} can talk to it`),
  ];
}

/** Reports a change to a part of a tool's request that reads `run.user`, which keeps the call to that user's data. */
export function userInRequestRisks(before: Tool, after: Tool): RiskyChange[] {
  return compareFacets(definitionFacets(before), definitionFacets(after))
    .filter(({ field, before: text = '' }) => IMPLEMENTATION_FACET.test(field) && /\brun\.user\b/.test(text))
    .map(({ field }) => {
      const message = `In ${showRef(after)}, \`${field}\` has changed, and it passed on \`run.user\``;
      return riskInPart(after, IMPLEMENTATION, 'guard-weakened', message);
    });
}

/** A place that may send sensitive data to the user. Without a `step`, it is the chat's result. */
interface SensitiveSpeech {
  definition: Definition;
  step?: Step;
  /** The name of the field that the data was first read from, if any. Renaming or moving a step does not change it. */
  field: string;
  /** The places that the data passes through. */
  sources: FlowSource[];
}

/** Reports the sensitive data that a changed chat, or one that calls a changed definition, did not say before. */
export function speechRisks(changed: Ref[], { base, head, renames }: RiskContext): RiskyChange[] {
  const [oldSummaries, newSummaries] = [new TaintSummaries(base.plan), new TaintSummaries(head.plan)];
  const touched = new Set(
    [...changed, ...head.calls.callersOf(...changed)].flatMap((ref) => head.plan.find(ref) ?? []),
  );
  return [...touched].flatMap((chat) => {
    if (!chatOf(chat) || head.origins.isBroken(chat)) return [];
    const before = renames.inBase(chat);
    const known = before && chatOf(before) ? sensitiveSpeechOf(before, base, oldSummaries) : [];
    const added = sensitiveSpeechOf(chat, head, newSummaries).filter(
      ({ field }) => !known.some((other) => other.field === field),
    );
    // A result that repeats what a step has said is nothing more.
    const distinct = added.filter(
      ({ step, field }) => step || !added.some((other) => other.step && other.field === field),
    );
    return distinct.map(({ definition, step, field, sources }): RiskyChange => {
      const isNamed = step && !(definition === chat && chat.kind === 'agent');
      const where = isNamed ? `, at step \`${step.id}\`${definition === chat ? '' : ` of ${showRef(definition)}`}` : '';
      const namedSource = sourceOf(definition, step);
      return {
        code: 'sensitive-said',
        message: `${showRef(chat)} may now say ${field ? `the sensitive \`${field}\`` : 'sensitive data'} to its user${where}`,
        subject: chat,
        sources: [{ kind: 'part', definition: chat, part: 'chat' }, namedSource, ...sources],
        namedSource,
        groupKey: partKey(chat, 'speech'),
      };
    });
  });
}

function sensitiveSpeechOf(chat: Definition, { plan, calls }: DiffSide, summaries: TaintSummaries): SensitiveSpeech[] {
  const speechOf = (taint: Taint, definition: Definition, step?: Step): SensitiveSpeech[] => {
    const source = findMark(taint);
    if (!source) return [];
    const hops = hopsOf(source.provenance);
    const sources = hops.flatMap((hop) => ('step' in hop ? sourceOf(hop.definition, hop.step) : []));
    return [{ definition, step, field: hops[0]?.type === 'read' ? lastFieldOf(hops[0].expr) : '', sources }];
  };
  const reached = [chat, ...calls.calleesOf(chat).flatMap((ref) => plan.find(ref) ?? [])];
  const bySteps = reached.flatMap((definition) =>
    [...summaries.of(definition).steps.values()].flatMap(({ step, spoken }) =>
      spoken.flatMap((taint) => speechOf(taint, definition, step)),
    ),
  );
  return [...bySteps, ...speechOf(computedFrom(summaries.of(chat).saidResult), chat)];
}

function sourceOf(definition: Definition, step: Step | undefined): FlowSource {
  return step ? { kind: 'step', definition, step, isBase: false } : { kind: 'part', definition, part: 'result' };
}

function lastFieldOf(expr: Expr): string {
  if (expr.t === 'chain') return lastFieldOf(expr.value);
  return expr.t === 'member' ? expr.name : '';
}
