// Reports sensitive data that can reach a public tool or a run's key, with the path that the data takes. A hop is
// one step of that path, and a mark is an `x-sensitive: true` in a schema.

import { showBriefly } from '../../expr/show.ts';
import { reachable } from '../../plan/collections.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Ref } from '../../plan/reference.ts';
import { refKey } from '../../plan/reference.ts';
import type { Step } from '../../plan/step.ts';
import { webhooksOf } from '../../plan/trigger.ts';
import { taintInWebhook } from '../../sensitive/routine.ts';
import { findMark } from '../../sensitive/schema-marks.ts';
import { SENSITIVE_KEYWORD } from '../../sensitive/subschemas.ts';
import { summarizeTaint, TaintSummaries } from '../../sensitive/summaries.ts';
import type { TaintSummary } from '../../sensitive/summary.ts';
import { computedFrom, type ExpressionRole, type ProvenanceHop } from '../../sensitive/taint.ts';
import { findCycles } from '../cycles.ts';
import { childPlace, keyPlace, type Place, type RawDiagnostic, type Reporter } from '../diagnostics/diagnostic.ts';
import type { TrackedCatalog } from '../draft.ts';
import { asTrackedCatalog, type DraftPlan, usersByKey } from '../draft.ts';
import type { Origins } from '../origins.ts';
import { findLeaks, type Leak } from './leaks.ts';

/** A long path is shortened to this many hops at each end. */
const HOPS_AT_EACH_END = 25;

export function checkSensitive(draft: DraftPlan, report: Reporter): void {
  const catalog = asTrackedCatalog(draft);
  const { origins, tracker, summaries, definition } = catalog;
  if (!summaries().some(({ hasSensitiveMarks }) => hasSensitiveMarks)) return;
  const keysWhere = (flag: 'hasWebhooks' | 'isPublic'): string[] =>
    summaries().flatMap((summary) => (summary[flag] ? summary.key : []));
  const withWebhooks = tracker.define('workflows with webhooks', () => keysWhere('hasWebhooks'), { isJson: true });
  const runKeys = tracker.define('run keys', (key) => checkRunKeys(definition(key), origins, report));
  for (const key of withWebhooks.get()) runKeys.run(key);

  const publicTools = keysWhere('isPublic');
  const users = usersByKey(summaries());
  const exposing = [...reachable(publicTools, (key) => users.get(key))];
  for (const leak of leaksOf(catalog, exposing, () => withWebhooks.get().map(definition)))
    report(toDiagnostic(leak, origins));
}

/** `exposing` holds the keys of the public tools, and then those of their callers, nearest first. */
function leaksOf(catalog: TrackedCatalog, exposing: string[], withWebhooks: () => Definition[]): Leak[] {
  const { plan, tracker, definition } = catalog;
  const calls = new Map(catalog.summaries().map((summary) => [summary.key, summary.calls]));
  const calleesFirst: string[] = [];
  const cycles = findCycles(
    exposing,
    (key) => calls.get(key) ?? [],
    (key) => key,
    (key) => calleesFirst.push(key),
  );
  if (cycles.length > 0) {
    // Tasks cannot depend on each other in a cycle, so such a catalog, which is invalid anyway, is analysed as a whole.
    const whole = new TaintSummaries(plan);
    return findLeaks(exposing.map(definition), (ref) => whole.of(ref));
  }

  const summaryOf = (ref: Ref): TaintSummary => taint.get(refKey(ref));
  const taint = tracker.define('taint', (key) => summarizeTaint(definition(key), summaryOf, withWebhooks));
  const hasLeak = tracker.define('has leak', (key) => findLeaks([definition(key)], summaryOf).length > 0, {
    isJson: true,
  });
  for (const key of calleesFirst) taint.run(key);
  return findLeaks(exposing.filter((key) => hasLeak.get(key)).map(definition), summaryOf);
}

function toDiagnostic({ mark, hops, blamed }: Leak, origins: Origins): RawDiagnostic {
  const { definition: tool } = hops.at(-1) as ProvenanceHop;
  const related = hops.map((hop) => ({ at: placeOf(hop, origins), message: describeHop(hop) }));
  const route = hops.flatMap(routeNames).filter((name, at, all) => name !== all[at - 1]);
  const shown = shortened(related, ({ at }, count) => ({ at, message: `It goes on from here through ${count} hops.` }));
  return {
    code: 'sensitive-leak',
    at: placeOf(blamed, origins),
    message: `Sensitive data reaches the public tool \`${tool.name}\`: ${shortened(route, () => '…').join(' → ')}.`,
    related: [
      {
        at: keyPlace(childPlace(origins.ofSensitiveMark(mark), SENSITIVE_KEYWORD)),
        message: 'It is marked sensitive here.',
      },
      ...shown,
    ],
    hint:
      blamed.type === 'exposed'
        ? 'A public tool cannot take sensitive input. Remove the mark from its `input`, or remove `audience: public`.'
        : 'Pass only what may be public. To publish a value on purpose, wrap it in `reveal(…)`, or put `x-sensitive: false` on the output field that it comes from.',
  };
}

function shortened<T>(all: T[], gap: (first: T, count: number) => T): T[] {
  const count = all.length - 2 * HOPS_AT_EACH_END;
  return count > 1 ? all.toSpliced(HOPS_AT_EACH_END, count, gap(all[HOPS_AT_EACH_END] as T, count)) : all;
}

function placeOf(hop: ProvenanceHop, origins: Origins): Place {
  if (hop.type === 'read') return origins.of(hop.expr);
  if ('step' in hop) return origins.of(hop.step);
  const top = origins.of(hop.definition);
  if (hop.type === 'kept') return keyPlace(childPlace(top, 'chat'));
  if (hop.type === 'exposed') return childPlace(top, 'audience');
  return hop.definition.output === undefined ? top : keyPlace(childPlace(top, 'output'));
}

const named = ({ kind, name }: Ref): string => `${kind} \`${name}\``;
const calleeOf = (step: Step | undefined): Ref | undefined =>
  step?.action.kind === 'call' ? step.action.target : undefined;

function agentOf({ definition, step }: { definition: Ref; step: Step }): string {
  return definition.kind === 'agent' ? named(definition) : `agent \`${step.id}\``;
}

function routeNames(hop: ProvenanceHop): string[] {
  if (hop.type === 'chosen' || hop.type === 'handoff' || hop.type === 'history')
    return [named(calleeOf(hop.step) as Ref)];
  if (hop.type === 'kept') return ['the history'];
  if (hop.type === 'seen') return [agentOf(hop)];
  if (hop.type !== 'read') return [named(hop.definition)];
  const callee = hop.use === 'with' ? calleeOf(hop.step) : undefined;
  return [`\`${showBriefly(hop.expr)}\``, ...(callee ? [named(callee)] : [])];
}

const USES: Record<ExpressionRole, string> = {
  with: 'passes on',
  value: 'computes its value from',
  result: 'makes its result from',
  for_each: 'takes its items from',
  from: 'starts its rounds from',
  message: 'makes its message from',
  prompt: 'tells its model',
  say: 'says',
  remember: 'remembers',
  lock: 'names its lock from',
  key: "makes an event's key from",
};

function describeHop(hop: ProvenanceHop): string {
  const definition = named(hop.definition);
  switch (hop.type) {
    case 'read': {
      const callee = hop.use === 'with' ? calleeOf(hop.step) : undefined;
      const stepless = hop.use === 'with' ? `A trigger of ${definition}` : `The ${definition}`;
      const who = hop.step ? `Step \`${hop.step.id}\` of ${definition}` : stepless;
      const what = `\`${showBriefly(hop.expr)}\``;
      return callee ? `${who} passes ${what} to ${named(callee)}.` : `${who} ${USES[hop.use]} ${what}.`;
    }
    case 'seen':
      return `The model of ${agentOf(hop)} sees it.`;
    case 'chosen':
      return `The model may pass it to ${named(calleeOf(hop.step) as Ref)}.`;
    case 'handoff':
      return `The whole conversation may be handed over to ${named(calleeOf(hop.step) as Ref)}.`;
    case 'kept':
      return `It stays in the history of ${definition} for later messages.`;
    case 'history':
      return `The history is open to ${named(calleeOf(hop.step) as Ref)}.`;
    case 'output':
      return `The output of ${definition} is sensitive because its input is.`;
    case 'failure':
      return `An error of ${definition} may quote it.`;
    case 'exposed':
      return `The ${definition} is public.`;
  }
}

/**
 * Reports a webhook whose `key` is computed from sensitive data. A run's key is never masked, and `run.key` may be
 * passed anywhere.
 */
function checkRunKeys(workflow: Definition, origins: Origins, report: Reporter): void {
  if (workflow.kind !== 'workflow') return;
  for (const hook of webhooksOf(workflow)) {
    if (!hook.key || hook.send !== undefined) continue;
    const source = findMark(computedFrom(taintInWebhook(workflow, hook, hook.key)));
    if (!source) continue;
    const mark = keyPlace(childPlace(origins.ofSensitiveMark(source.origin.schema), SENSITIVE_KEYWORD));
    report({
      code: 'sensitive-leak',
      at: origins.of(hook.key),
      message: "Sensitive data reaches the run's key, which is shown to all who can list runs.",
      related: [{ at: mark, message: 'It is marked sensitive here.' }],
      hint: 'Make the key from an id, or wrap the value in `reveal(…)`.',
    });
  }
}
