// Runs the cases of evaluations, several at a time. It owns what they share: the models, the cache and the live tools.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Compilation, LocatedCase } from '../compiler/index.ts';
import type { Definition, Tool } from '../plan/definition.ts';
import { UserError } from '../plan/user-error.ts';
import type { LogEntry } from '../runtime/calls/context.ts';
import type { SourceTree } from '../source/tree.ts';
import { DirectModels } from '../testing/direct-models.ts';
import { TemporaryRelease } from '../testing/temporary-release.ts';
import { ModelCaller } from './model-caller.ts';
import { CaseError } from './pacing.ts';
import { modelsReachedFrom } from './preflight.ts';
import { ReplyCache } from './reply-cache.ts';
import { type CatalogVersion, type EvaluationJob, runTrial, type Trial } from './trial.ts';

export interface EvaluatorOptions {
  /** The catalog's folder. The cache must be outside its repository. */
  directory: string;
  /** The secrets that any version of the catalog declares, so that no version can read another's as `env`. */
  secrets: string[];
  environment?: string;
  cache: boolean;
  concurrency: number;
  maxCost?: number;
  log(entry: LogEntry): void;
  onProgress?(done: number, total: number): void;
}

/** A case has one trial for each repeat, unless one of them had an error. */
export interface CaseResult extends LocatedCase {
  trials: Trial[];
  error?: string;
}

/** What an evaluator has really used. */
export interface Usage {
  requests: number;
  cached: number;
  /** The cost of those requests, the graders' included. */
  spent: number;
}

/** The failures of a live tool that are an outage or a wrong set-up, and not its answer to the call. */
const TOOL_OUTAGE = /^(missing_(secret|env|program)|unreachable|connection_lost|timeout|crashed|http_(401|429|5\d\d))$/;

export class Evaluator {
  readonly #options: EvaluatorOptions;
  readonly #cache: ReplyCache | undefined;
  readonly #models: ModelCaller;
  readonly #releases: TemporaryRelease[] = [];
  /** When each tool that has a `rate` may next be called. */
  readonly #nextCalls = new Map<string, number>();

  constructor(options: EvaluatorOptions) {
    const { directory, secrets, cache, maxCost, log } = options;
    this.#options = options;
    this.#cache = cache ? ReplyCache.open(directory) : undefined;
    if (cache && !this.#cache)
      log({ text: 'Replies are not cached: the cache folder is in the repository, or not yours alone.' });
    this.#models = new ModelCaller(new DirectModels(secrets, log), this.#cache, maxCost);
  }

  get usage(): Usage {
    return { ...this.#models.counts, spent: this.#models.cost.spent };
  }

  /** The version's tools are built only if one of them is called. */
  versionOf(compilation: Pick<Compilation, 'plan' | 'code'>, tree: SourceTree): CatalogVersion {
    const { environment, secrets, log } = this.#options;
    const release = new TemporaryRelease(tree, compilation, log, secrets);
    this.#releases.push(release);
    return {
      plan: compilation.plan,
      environment,
      callTool: async (call) => {
        await this.#keepRate(call.tool);
        const start = performance.now();
        const outcome = await release.call(call);
        if (outcome.error && TOOL_OUTAGE.test(outcome.error.code)) throw new CaseError(outcome.error.message);
        return { outcome, duration: Math.round(performance.now() - start) };
      },
    };
  }

  /** Returns the results of each job's cases, in their order. */
  async run(jobs: EvaluationJob[]): Promise<CaseResult[][]> {
    const { concurrency, maxCost, onProgress } = this.#options;
    if (maxCost !== undefined) jobs.forEach(requirePrices);
    const results = jobs.map(({ evaluation }) => evaluation.cases.map((one): CaseResult => ({ ...one, trials: [] })));
    const work = jobs.flatMap((job, index) =>
      (results[index] as CaseResult[]).flatMap((result) =>
        Array.from({ length: job.evaluation.repeat }, (_, repeat) => ({ job, result, repeat })),
      ),
    );
    const remaining = work.values();
    let done = 0;
    const runRemaining = async (): Promise<void> => {
      for (const { job, result, repeat } of remaining) {
        try {
          if (result.error === undefined)
            result.trials[repeat] = await runTrial(job, result, this.#models.forRun(repeat));
        } catch (error) {
          if (!(error instanceof CaseError)) throw error;
          result.error ??= error.message;
        }
        onProgress?.(++done, work.length);
      }
    };
    await Promise.all(Array.from({ length: Math.min(concurrency, work.length) }, runRemaining));
    for (const result of results.flat()) if (result.error !== undefined) result.trials = [];
    return results;
  }

  async close(): Promise<void> {
    this.#cache?.close();
    await Promise.all(this.#releases.map((release) => release.close()));
  }

  /** A run keeps a tool's rate only on its virtual clock, and knows nothing of the other cases. */
  async #keepRate({ name, rate }: Tool): Promise<void> {
    if (!rate) return;
    const now = performance.now();
    const at = Math.max(now, this.#nextCalls.get(name) ?? 0);
    this.#nextCalls.set(name, at + rate.per / rate.calls);
    await sleep(Math.ceil(at - now));
  }
}

function requirePrices({ evaluation, target, subject, grader }: EvaluationJob): void {
  const models = [
    ...modelsReachedFrom(subject.plan, [subject.plan.find(target) as Definition], subject.environment),
    ...modelsReachedFrom(grader.plan, [evaluation.scoring], grader.environment),
  ];
  const [name] = models.find(([, model]) => !model.price) ?? [];
  if (name !== undefined)
    throw new UserError(`--max-cost cannot count the model ${name}. Give it a \`price\` in tenon.yaml.`);
}
