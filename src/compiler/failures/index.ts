// Checks how steps and tools handle failures. The codes under `errors` are checked here, and the rest in retries.ts.

import { reachable } from '../../plan/collections.ts';
import type { Definition, ToolKind } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Fallback, Retry, Step } from '../../plan/step.ts';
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

function checkDefinition(definition: Definition, draft: DraftPlan, report: Reporter): void {
  const { plan, origins } = draft;
  const effects = new EffectAnalysis(plan);
  const checkCodes = (handler: Retry | Fallback | undefined, source: Step | Definition): void => {
    if (handler?.errors)
      checkErrorCodes(handler.errors, origins.of(handler), () => possibleFailures(plan, source), report);
  };
  if (definition.kind === 'tool' && !origins.isBroken(definition.implementation))
    checkCodes(definition.retry, definition);
  for (const step of allSteps(definition)) {
    if (step.retry) checkRetry(step, step.retry, effects, draft, report);
    if (step.undo) checkUndo(step, step.undo, draft, report);
    checkCodes(step.retry, step);
    checkCodes(step.fallback, step);
  }
}

/** The error codes that Tenon itself produces, except for numbered ones such as `http_502` and `exit_1`. */
const BUILT_IN_CODES =
  `check connection_lost crashed cut_off deadlock denied error expect expression gave_up interrupted
  invalid_input invalid_output invalid_request limit mcp_error missing_env missing_program missing_secret model_error
  model_unavailable no_match rate_limited refused rejected timeout tool_error unreachable unsafe_retry`.split(/\s+/);

/** The further codes that each kind of tool can fail with: `exit_N`, `http_NNN`, or any code that it likes. */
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
  const own = 'action' in source ? [source, ...flattenSteps(stepsOfAction(source.action))] : [];
  const calleesIn = (steps: Step[]): (Definition | undefined)[] =>
    steps.flatMap(({ action }) => (action.kind === 'call' ? [plan.find(action.target)] : []));
  const all = [...reachable('action' in source ? calleesIn(own) : [source], (one) => one && calleesIn(allSteps(one)))];
  if (!all.every((one) => one !== undefined)) return undefined;
  const steps = [...own, ...all.flatMap(allSteps)];
  return {
    codes: steps.flatMap(({ action }) => (action.kind === 'check' && action.code) || []),
    toolKinds: new Set(all.flatMap((one) => (one.kind === 'tool' ? one.implementation.via : []))),
  };
}

/** Warns about each code under `errors` that can never match. */
export function checkErrorCodes(
  errors: string[],
  at: Place,
  find: () => PossibleFailures | undefined,
  report: Reporter,
): void {
  if (errors.every((code) => BUILT_IN_CODES.includes(code))) return;
  const failures = find();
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
    const spelt = known.find((one) => looseName(one) === looseName(code));
    if (extraCodes.has('any') && !spelt) continue;
    const meant = spelt ?? suggest(code, known) ?? numbered[0];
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
