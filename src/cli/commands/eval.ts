// `tenon eval`: runs the catalog's evaluations with the real models, and reports their scores.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { printLines, printLog, printMessage, showProgress } from '../../commands/render/terminal.ts';
import type { Compilation, Evaluation } from '../../compiler/index.ts';
import { type CaseResult, Evaluator } from '../../evaluation/evaluator.ts';
import { checkValues } from '../../evaluation/preflight.ts';
import { summaryLines, usageLine } from '../../evaluation/render.ts';
import { summarize } from '../../evaluation/summary.ts';
import { secretsOfPlan } from '../../plan/plan.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { suggest } from '../../plan/suggest.ts';
import { UserError } from '../../plan/user-error.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import { compileValidCatalog, requireValid } from '../catalog.ts';

export interface EvaluationOptions {
  env?: string;
  cache: boolean;
  concurrency?: number;
  maxCost?: number;
}

const DEFAULT_CONCURRENCY = 8;
/** How often a log, which cannot redraw a line, is told of the progress. */
const LOG_INTERVAL = 10_000;

const evaluate: CommandAction<EvaluationOptions> = async ([name], options) => {
  const { json } = options;
  const compilation = await compileValidCatalog({ json });
  const { plan, tree, counts } = compilation;
  validateEnvironment(plan, options.env);
  const selected = selectEvaluations(compilation, name);
  const diagnostics = checkValues(compilation, selected);
  await requireValid({ ok: diagnostics.length === 0, diagnostics, counts }, tree, { json });

  const evaluator = openEvaluator(tree.directory, secretsOfPlan(plan), options);
  let results: CaseResult[][];
  try {
    const version = evaluator.versionOf(compilation, tree);
    results = await evaluator.run(
      selected.map((evaluation) => ({ evaluation, target: evaluation, subject: version, grader: version })),
    );
  } finally {
    showProgress('');
    await evaluator.close();
  }
  const evals = selected.map((evaluation, index) => summarize(evaluation, results[index] as CaseResult[]));
  const ok = evals.every((one) => one.ok);
  if (json) printJson({ ok, evals, ...evaluator.usage });
  else printLines([...evals.flatMap((one) => [...summaryLines(one), '']), usageLine(evaluator.usage)]);
  return ok ? 0 : 1;
};
export default evaluate;

/** Makes an evaluator that shows its progress on standard error. */
export function openEvaluator(directory: string, secrets: string[], options: EvaluationOptions): Evaluator {
  const { env: environment, cache, concurrency = DEFAULT_CONCURRENCY, maxCost } = options;
  let loggedAt = performance.now();
  const onProgress = (done: number, total: number): void => {
    const text = `Evaluated ${done} of ${total}.`;
    if (process.stderr.isTTY) showProgress(text);
    else if (performance.now() - loggedAt >= LOG_INTERVAL) {
      loggedAt = performance.now();
      printMessage(text);
    }
  };
  return new Evaluator({ directory, secrets, environment, cache, concurrency, maxCost, log: printLog, onProgress });
}

function selectEvaluations({ evaluations, plan }: Compilation, name: string | undefined): Evaluation[] {
  if (name === undefined) {
    if (evaluations.length > 0) return evaluations;
    throw new UserError('The catalog has no evaluations. Write NAME.eval.yaml beside an agent or a workflow.');
  }
  const isNamed = (ref: Ref): boolean => ref.name === name.normalize('NFC') || refKey(ref) === name;
  const named = evaluations.filter((one) => isNamed(one) || one.file === name.replace(/^\.\//, ''));
  if (named.length > 0) return named;
  const definition = plan.definitions().find(isNamed);
  if (definition) {
    const { kind, name } = definition;
    throw new UserError(`The ${kind} ${name} has no evaluation. Write ${name}.eval.yaml beside it.`);
  }
  const meant = suggest(
    name,
    evaluations.map((one) => one.name),
  );
  throw new UserError(`There is no evaluation ${JSON.stringify(name)}.${meant ? ` Did you mean "${meant}"?` : ''}`);
}
