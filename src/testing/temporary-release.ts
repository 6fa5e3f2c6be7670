// Calls tools without a run or a state folder, for the read-only tools that a test or an evaluation leaves unmocked.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Compilation } from '../compiler/index.ts';
import type { Outcome } from '../engine/outcome.ts';
import { secretsOfPlan } from '../plan/plan.ts';
import { BUNDLE_FILE } from '../plan/release.ts';
import type { LogEntry } from '../runtime/calls/context.ts';
import type { Runners } from '../runtime/core/runners.ts';
import type { ToolRequest } from '../runtime/tools/caller.ts';
import type { SourceTree } from '../source/tree.ts';

/** A release that is built in a temporary folder on the first call, and removed by `close`. */
export class TemporaryRelease {
  #tempFolder: string | undefined;
  #runners: Promise<Runners> | undefined;

  constructor(
    private readonly tree: SourceTree,
    private readonly compilation: Pick<Compilation, 'plan' | 'code'>,
    private readonly log: (entry: LogEntry) => void,
    /** The variables to treat as secrets, if they are more than those that the catalog declares. */
    private readonly secrets?: string[],
  ) {}

  async call(call: ToolRequest): Promise<Outcome> {
    this.#runners ??= this.#build();
    const runners = await this.#runners;
    return new Promise((done) => runners.tools.call(call, done));
  }

  async close(): Promise<void> {
    // A failed build has already been reported to the call that triggered it.
    await (await this.#runners?.catch(() => undefined))?.close();
    if (this.#tempFolder) rmSync(this.#tempFolder, { recursive: true, force: true });
  }

  async #build(): Promise<Runners> {
    const { writeRelease } = await import('../compiler/index.ts');
    const { Runners } = await import('../runtime/core/runners.ts');
    const { plan } = this.compilation;
    this.#tempFolder = mkdtempSync(join(tmpdir(), 'tenon-'));
    const directory = join(this.#tempFolder, 'release');
    await writeRelease(this.tree, this.compilation, directory);
    const secrets = this.secrets ?? secretsOfPlan(plan);
    const url = pathToFileURL(join(directory, BUNDLE_FILE)).href;
    return new Runners({ directory, url }, { ...plan.settings, secrets, log: this.log });
  }
}
