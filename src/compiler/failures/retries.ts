// Finds each `retry` and `undo` that cannot do what its author intends.

import { visitExpr } from '../../expr/tree.ts';
import { assertNever } from '../../expr/value.ts';
import { reachable } from '../../plan/collections.ts';
import type { Definition } from '../../plan/definition.ts';
import { expressionsOf } from '../../plan/expressions.ts';
import type { Ref } from '../../plan/reference.ts';
import type { ActionKind } from '../../plan/step.ts';
import { type Retry, SKILL_ATTEMPT_ID, type Step } from '../../plan/step.ts';
import { allSteps, flattenSteps, stepsOfAction } from '../../plan/walk.ts';
import type { CatalogCode, CodeTool } from '../code/catalog-code.ts';
import { keyPlace, type Reporter } from '../diagnostics/diagnostic.ts';
import type { DefinitionSummary, DraftPlan, TrackedCatalog } from '../draft.ts';
import type { EffectAnalysis } from './step-effects.ts';

/**
 * Reports a `retry` whose later attempts would rely on a write that may have been reversed, or would wait for an event
 * that was already consumed.
 */
export function checkRetry(
  step: Step,
  retry: Retry,
  analysis: EffectAnalysis,
  { origins }: DraftPlan,
  report: Reporter,
): void {
  const isRolledBack = step.id === SKILL_ATTEMPT_ID && step.action.kind === 'steps' && step.action.finally;
  if (retry.attempts === 1 || isRolledBack) return;
  const { writeWithCleanup, checkedWaitAfterWrite } = analysis.ofAttempt(step);
  const at = keyPlace(origins.of(retry));
  const placesOf = (...steps: Step[]): { at: typeof at; message: string }[] =>
    steps.map((one) => ({ at: origins.of(one), message: `\`${one.id}\` is here.` }));
  if (writeWithCleanup) {
    const { write, cleanup } = writeWithCleanup;
    report({
      code: 'unsafe-retry',
      at,
      message: `A later attempt would not make the write \`${write.id}\` again, although \`${cleanup.id}\` in \`finally\` may have taken it back.`,
      hint: `Move the \`retry\` inside, to the steps that may fail, so that \`finally\` runs once after all attempts. Or give \`${write.id}\` an \`undo\`, so that each attempt makes it anew.`,
      related: placesOf(write, cleanup),
    });
  } else if (checkedWaitAfterWrite) {
    const { write, wait } = checkedWaitAfterWrite;
    report({
      code: 'unsafe-retry',
      at,
      message: `A later attempt would not make the write \`${write.id}\` again, so \`${wait.id}\` would get no new event to check.`,
      hint: `To make the write in each round, use \`repeat\` with \`until\`, or give \`${write.id}\` an \`undo\`. To wait for further events, move \`${write.id}\` out of the \`retry\`.`,
      related: placesOf(write, wait),
    });
  }
}

/**
 * Reports an `undo` that reads a result which may not exist. If a `return` ends a step early, the step's undo is
 * registered but the step has no result.
 */
export function checkUndo(step: Step, undo: Step, { origins }: DraftPlan, report: Reporter): void {
  const inner = flattenSteps(stepsOfAction(step.action));
  const returnStep = inner.find(({ action }) => action.kind === 'return');
  if (!returnStep) return;
  const unfinished = new Set([step, ...inner.slice(inner.indexOf(returnStep))].map(({ id }) => id));
  for (const expr of flattenSteps([undo]).flatMap(expressionsOf)) {
    visitExpr(expr, (node) => {
      if (node.t !== 'step' || !unfinished.has(node.id)) return;
      report({
        code: 'unreadable-step',
        at: origins.of(node),
        message: `\`${node.id}\` has no result when \`${returnStep.id}\` returns, and this undo must run then too.`,
        hint: 'Put the `undo` on the step that writes, or move the `return` out of this step.',
      });
    });
  }
}

/**
 * Finds each `retry` that has no `errors` and that can only be triggered by a failing tool call, and lists the tools
 * under it.
 */
export function plainRetriesOf(definition: Definition): { retry: Retry; tools: Ref[] }[] {
  const isPlain = (retry: Retry | undefined): retry is Retry => !!retry && !retry.errors && retry.attempts > 1;
  if (definition.kind === 'tool') {
    const { retry, kind, name } = definition;
    return isPlain(retry) ? [{ retry, tools: [{ kind, name }] }] : [];
  }
  return allSteps(definition).flatMap((step) => {
    if (!isPlain(step.retry)) return [];
    const tools: Ref[] = [];
    for (const { action } of [step, ...flattenSteps(stepsOfAction(step.action))]) {
      if (action.kind === 'call' && action.target.kind === 'tool') tools.push(action.target);
      else if (CAN_FAIL_TRANSIENTLY[action.kind]) return [];
    }
    return tools.length > 0 ? { retry: step.retry, tools } : [];
  });
}

/** Whether a kind of step can fail by itself in a way that another attempt may not. Steps inside it do not count. */
const CAN_FAIL_TRANSIENTLY: Record<ActionKind, boolean> = {
  call: true,
  agent: true,
  states: true,
  approval: true,
  wait: true,
  check: true,
  steps: false,
  parallel: false,
  switch: false,
  split: false,
  value: false,
  return: false,
  say: false,
  sleep: false,
};

/** A `retry` from `plainRetriesOf`: the key of its definition, its index there, and the keys of the tools it repeats. */
type RetryCandidate = { key: string; index: number; tools: string[] };

/** Finds the plain retries in which every tool runs code and is not known to be safe to repeat. */
export function idleRetryCandidates(summaries: DefinitionSummary[]): RetryCandidate[] {
  const writers = new Set(
    summaries.flatMap(({ key, runsCode, isRepeatable }) => (runsCode && !isRepeatable ? key : [])),
  );
  const candidates: RetryCandidate[] = [];
  for (const { key, plainRetries } of summaries) {
    plainRetries?.forEach((tools, index) => {
      if (tools.every((tool) => writers.has(tool))) candidates.push({ key, index, tools });
    });
  }
  return candidates;
}

/**
 * Warns about an idle `retry`, which can never repeat anything. Each failure under it is uncertain: the call may have
 * had its effect, so it is not made again.
 */
export function checkIdleRetries(
  catalog: TrackedCatalog,
  candidates: RetryCandidate[],
  codeTools: Map<string, CodeTool | undefined>,
  code: CatalogCode,
  report: Reporter,
): void {
  const { origins } = catalog;
  const isAlwaysUncertain = ({ implementation }: CodeTool): boolean => {
    switch (implementation.via) {
      case 'command':
        return true;
      case 'http':
      case 'mcp':
        return false;
      case 'handler': {
        // A handler can throw an error with `uncertain: false`, so any mention of that word counts.
        const modules = [...reachable([implementation.path], (id) => code.modules.get(id)?.imports.values())];
        return !modules.some((id) => code.modules.get(id)?.bytes.includes('uncertain') ?? true);
      }
      default:
        return assertNever(implementation);
    }
  };
  for (const { key, index, tools } of candidates) {
    const found = tools.map((tool) => codeTools.get(tool));
    if (!found.every((tool) => tool && isAlwaysUncertain(tool))) continue;
    const { retry } = plainRetriesOf(catalog.definition(key))[index] as { retry: Retry };
    const { name, implementation } = found[0] as CodeTool;
    const handlerHint =
      implementation.via === 'handler' ? ' Or throw an error with `uncertain: false` where nothing has happened.' : '';
    report({
      code: 'idle-retry',
      severity: 'warning',
      at: keyPlace(origins.of(retry)),
      message: `This \`retry\` has nothing to repeat: when the tool \`${name}\` fails, it may have had its effect.`,
      hint: `Name the codes that are safe to repeat under \`errors\`, or mark the tool \`idempotent: true\` or \`effect: read\` if it is.${handlerHint}`,
    });
  }
}
