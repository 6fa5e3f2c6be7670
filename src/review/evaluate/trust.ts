// Keeps an evaluation of a change that nobody has reviewed yet from giving away keys, secrets or sensitive data.
import type { EvaluationComparison, FlippedCase } from '../../evaluation/comparison.ts';
import { definitionsReachedFrom, modelsReachedFrom } from '../../evaluation/preflight.ts';
import { type Expr, visitExpr } from '../../expr/tree.ts';
import { canonicalJson, ownField } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { varsRead } from '../../plan/expressions.ts';
import { type ModelSettings, modelIn } from '../../plan/model.ts';
import { refKey } from '../../plan/reference.ts';
import type { Settings } from '../../plan/settings.ts';
import { isSensitive, sensitivityOf } from '../../sensitive/index.ts';
import { exprText } from '../diff/facets.ts';
import type { DiffSides } from '../diff/sides.ts';
import type { SelectedEvaluation } from './selection.ts';

/**
 * Says why the head may be run only with `--trust-models`, if it may. `reached` has the keys of the definitions that
 * changed or that the change affects.
 */
export function untrustedReason(
  { evaluation, target, inHead }: SelectedEvaluation,
  { base, head }: DiffSides,
  reached: Set<string>,
  environment: string | undefined,
): string | undefined {
  const advice = 'Read the change, and then add --trust-models.';
  const { settings } = base.plan;
  const known = Object.keys(settings.models).map((name) =>
    endpointOf(modelIn(settings.models, name, environment ?? null), settings, environment),
  );
  for (const [name, model] of modelsReachedFrom(head.plan, [target], environment)) {
    if (!known.includes(endpointOf(model, head.plan.settings, environment)))
      return `The model \`${name}\` has a provider, url, headers or key that the base does not have. ${advice}`;
  }
  const tool = definitionsReachedFrom(head.plan, [target]).find(
    (one) =>
      one.kind === 'tool' &&
      inHead.live.includes(one.name) &&
      (reached.has(refKey(one)) || !evaluation.live.includes(one.name)) &&
      hasSecrets(one, head.plan.settings),
  );
  return tool && `The live tool \`${tool.name}\` has secrets, and is new or changed. ${advice}`;
}

/** Describes where a model's requests go, and which values of the process they carry. */
function endpointOf(model: ModelSettings, { vars, environments }: Settings, environment: string | undefined): string {
  const values = (environment === undefined ? undefined : ownField(environments, environment)) ?? vars;
  const describe = (expr: Expr | undefined): unknown =>
    expr ? [exprText(expr), varsRead(expr, new Set(Object.keys(values))).map((name) => values[name])] : null;
  // A provider repeats an unknown model's name in its error, so a name that is made from a secret would be published.
  const name = readsProcess(model.model) ? model.model : undefined;
  return canonicalJson([model.provider, ...[model.url, model.headers, model.apiKey, name].map(describe)]);
}

function readsProcess(expr: Expr): boolean {
  let reads = false;
  visitExpr(expr, (node) => {
    reads ||= node.t === 'name' && (node.name === 'env' || node.name === 'secrets');
  });
  return reads;
}

function hasSecrets({ secrets, implementation }: Tool, { servers }: Settings): boolean {
  const server = implementation.via === 'mcp' ? ownField(servers, implementation.server) : undefined;
  return secrets.length > 0 || (server?.secrets.length ?? 0) > 0;
}

/** Cases and mocks are in the repository already, so only a live tool can bring data that a report must not show. */
export function readsSensitiveData({ inHead }: SelectedEvaluation, { base, head }: DiffSides): boolean {
  return inHead.live.some((name) =>
    [base, head].some(({ plan, ok }) => {
      const tool = ok && plan.find({ kind: 'tool', name });
      return tool && isSensitive(sensitivityOf(plan).ofRun(tool).output);
    }),
  );
}

export function withoutAnswers(comparison: EvaluationComparison): EvaluationComparison {
  const hide = (side: FlippedCase['base']): FlippedCase['base'] => ({ ...side, answer: '[sensitive]' });
  return {
    ...comparison,
    flipped: comparison.flipped.map((one) => ({ ...one, base: hide(one.base), head: hide(one.head) })),
    // The failure of a score may quote the answer that it read.
    problems: comparison.problems.map((one) => ({
      ...one,
      message: one.message.replace(/(The score `[^`]*`) .*/s, '$1 failed. `tenon eval` says why.'),
    })),
  };
}
