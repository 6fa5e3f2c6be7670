import type { McpServerSettings } from '../../plan/settings.ts';
import { type CallContextOptions, createCallContext, type ReleaseLocation } from '../calls/context.ts';
import { ModelRunner } from '../models/runner.ts';
import { ToolRunner } from '../tools/runner.ts';
import { WorkerPool } from '../workers/pool.ts';

export interface RunnerOptions extends CallContextOptions {
  servers?: Record<string, McpServerSettings>;
}

/** How the runs of one release reach the outside world: its tools and its models, which share worker threads. */
export class Runners {
  readonly tools: ToolRunner;
  readonly models: ModelRunner;
  readonly #workers: WorkerPool;

  constructor(release: ReleaseLocation, options: RunnerOptions) {
    const context = createCallContext(release, options);
    this.#workers = new WorkerPool(context);
    this.tools = new ToolRunner(context, this.#workers, options.servers ?? {});
    this.models = new ModelRunner(context, this.#workers);
  }

  /** Starts a worker thread ahead of the first call. */
  warm(): void {
    this.#workers.warm();
  }

  async close(): Promise<void> {
    this.models.close();
    await Promise.all([this.tools.close(), this.#workers.close()]);
  }
}
