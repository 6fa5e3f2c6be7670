// Checks how steps and tools handle failures. The codes under `errors` are checked here, and the rest in retries.ts.

import { reachable } from '../../plan/collections.ts';
import type { Definition, ToolKind } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Fallback, Modifier, Retry, Step } from '../../plan/step.ts';
import { looseName, suggest } from '../../plan/suggest.ts';
import { allSteps, flattenSteps, stepsOfAction } from '../../plan/walk.ts';
import { childPlace, type Place, type Reporter, suggestReplacement } from '../diagnostics/diagnostic.ts';
import type { DraftPlan, TrackedCatalog } from '../draft.ts';
import { checkRetry, checkUndo } from './retries.ts';
import { EffectAnalysis } from './step-effects.ts';

/** Checks that each `retry`, `fallback` and `undo` can do its job. */
export function checkFailureHandling(catalog: TrackedCatalog, report: Reporter): void {
  // A skill has the steps of its base, so the same place could be reported once for each skill.
  const reportOnce: Reporter = (diagnostic) => report({ ...diagnostic, oncePerPlace: true });
  const task = catalog.tracker.define('failures', (key) =>
    checkDefinition(catalog.definition(key), catalog, reportOnce),
  );
  for (const { key, kind, hasRetry, isBroken } of catalog.summaries()) {
    if (!isBroken && (kind !== 'tool' || hasRetry)) task.run(key);
  }
}

interface FailureContext {
  draft: DraftPlan;
  effects: EffectAnalysis;
  report: Reporter;
}

type ModifierCheck<Value> = (step: Step, value: Value, context: FailureContext) => void;

/** The check of each modifier that reacts to a failure. The others have null. */
const MODIFIER_CHECKS: { [K in Modifier]: ModifierCheck<NonNullable<Step[K]>> | null } = {
  retry(step, retry, context) {
    checkRetry(step, retry, context.effects, context.draft, context.report);
    checkListedCodes(step, retry, context);
  },
  undo: (step, undo, { draft, report }) => checkUndo(step, undo, draft, report),
  fallback: checkListedCodes,

  disabled: null,
  if: null,
  forEach: null,
  lock: null,
  repeat: null,
  timeout: null,
  expect: null,
  message: null,
  after: null,
  weight: null,
  next: null,
};
const MODIFIERS = Object.keys(MODIFIER_CHECKS) as Modifier[];

function checkDefinition(definition: Definition, draft: DraftPlan, report: Reporter): void {
  const context: FailureContext = { draft, effects: new EffectAnalysis(draft.plan), report };
  if (definition.kind === 'tool' && definition.retry && !draft.origins.isBroken(definition.implementation))
    checkListedCodes(definition, definition.retry, context);
  for (const step of allSteps(definition)) {
    for (const modifier of MODIFIERS) {
      const check = MODIFIER_CHECKS[modifier] as ModifierCheck<unknown> | null;
      if (check && step[modifier] !== undefined) check(step, step[modifier], context);
    }
  }
}

/** Checks the codes that a `retry` or a `fallback` lists under `errors` against what `source` can fail with. */
function checkListedCodes(
  source: Step | Definition,
  modifier: Retry | Fallback,
  { draft, report }: FailureContext,
): void {
  if (modifier.errors)
    checkErrorCodes(modifier.errors, draft.origins.of(modifier), () => possibleFailures(draft.plan, source), report);
}

/** The error codes that Tenon itself produces, except for numbered ones such as `http_502` and `exit_1`. */
const BUILT_IN_CODES =
  `check connection_lost crashed cut_off deadlock denied error expect expression gave_up interrupted
  invalid_input invalid_output invalid_request limit mcp_error missing_env missing_program missing_secret model_error
  model_unavailable no_match rate_limited refused rejected timeout tool_error unreachable unsafe_retry`.split(/\s+/);

/** The further codes that each kind of tool can fail with: `exit_N`, `http_NNN`, or any code at all. */
const EXTRA_CODES: Record<ToolKind, 'exit' | 'http' | 'any'> = {
  handler: 'any',
  command: 'exit',
  http: 'http',
  mcp: 'http',
};

/** What a step or a tool can fail with, in addition to the built-in codes. */
export interface PossibleFailures {
  /** The codes of its `check` steps. */
  codes: string[];
  /** The kinds of tool that it calls. */
  toolKinds: Set<ToolKind>;
}

/**
 * Follows all calls from a step or a definition. It returns undefined if one of them calls something that does not
 * exist.
 */
export function possibleFailures(plan: Plan, source: Step | Definition): PossibleFailures | undefined {
  const sourceSteps = 'action' in source ? [source, ...flattenSteps(stepsOfAction(source.action))] : [];
  const calleesIn = (steps: Step[]): (Definition | undefined)[] =>
    steps.flatMap(({ action }) => (action.kind === 'call' ? [plan.find(action.target)] : []));
  const callees = [
    ...reachable('action' in source ? calleesIn(sourceSteps) : [source], (one) => one && calleesIn(allSteps(one))),
  ];
  if (!callees.every((one) => one !== undefined)) return undefined;
  const steps = [...sourceSteps, ...callees.flatMap(allSteps)];
  return {
    codes: steps.flatMap(({ action }) => (action.kind === 'check' && action.code) || []),
    toolKinds: new Set(callees.flatMap((one) => (one.kind === 'tool' ? one.implementation.via : []))),
  };
}

/** Warns about each code under `errors` that can never match. */
export function checkErrorCodes(
  errors: string[],
  at: Place,
  findFailures: () => PossibleFailures | undefined,
  report: Reporter,
): void {
  if (errors.every((code) => BUILT_IN_CODES.includes(code))) return;
  const failures = findFailures();
  if (!failures) return;
  const { codes, toolKinds } = failures;
  const extraCodes = new Set([...toolKinds].map((kind) => EXTRA_CODES[kind]));
  for (const [index, code] of errors.entries()) {
    const number = /[1-9]\d*/.exec(code)?.[0];
    const numbered = [
      extraCodes.has('exit') && number && `exit_${number}`,
      extraCodes.has('http') && number?.length === 3 && `http_${number}`,
    ].filter((candidate) => typeof candidate === 'string');
    const known = [...BUILT_IN_CODES, ...codes, ...numbered];
    if (known.includes(code)) continue;
    const respelled = known.find((one) => looseName(one) === looseName(code));
    if (extraCodes.has('any') && !respelled) continue;
    const meant = respelled ?? suggest(code, known) ?? numbered[0];
    report({
      code: 'unknown-error-code',
      severity: 'warning',
      at: childPlace(at, 'errors', index),
      message: extraCodes.has('any')
        ? `\`${code}\` matches only if a handler throws it with that very spelling.`
        : `Nothing here fails with the code \`${code}\`, so it never matches.`,
      hint: 'A code is matched exactly, so name each one, such as `http_502` or `exit_1`. A timeline shows the code of each failure.',
      ...suggestReplacement(meant),
    });
  }
}
