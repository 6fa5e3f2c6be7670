// The `--eval` option of `tenon diff`.
import { printMessage, showProgress } from '../../commands/render/terminal.ts';
import { usageLine } from '../../evaluation/render.ts';
import { secretsOfPlan } from '../../plan/plan.ts';
import type { DiffReport, DiffSides } from '../../review/diff/index.ts';
import { evaluateChange } from '../../review/evaluate/index.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import { type EvaluationOptions, openEvaluator } from './eval.ts';

/** Returns the parts that `--eval` adds to a report. It is loaded only for that option. */
export async function evaluateForDiff(
  sides: DiffSides,
  report: DiffReport,
  options: EvaluationOptions & { trustModels?: boolean },
): Promise<Partial<DiffReport>> {
  const { base, head } = sides;
  if (!head.ok)
    return { evals: [], notes: [...report.notes, 'Nothing was evaluated, as the new version is not valid.'] };
  const { env: environment, trustModels = false } = options;
  validateEnvironment(head.plan, environment);
  if (base.ok && base.evaluations.length > 0) validateEnvironment(base.plan, environment);
  const secrets = new Set([base, head].flatMap(({ plan, ok }) => (ok ? secretsOfPlan(plan) : [])));
  const evaluator = openEvaluator(head.tree.directory, [...secrets], options);
  try {
    return await evaluateChange(sides, report, { evaluator, environment, trustModels });
  } finally {
    showProgress('');
    await evaluator.close();
    printMessage(usageLine(evaluator.usage));
  }
}
