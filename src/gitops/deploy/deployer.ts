// Deploys one version of the catalog: validates, tests and builds it in a child process (`gate.ts`), and activates the
// resulting release. `loop.ts` describes the whole of automatic deployment.
import { fork } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { printMessage } from '../../commands/render/terminal.ts';
import { canonicalJson, type JsonObject } from '../../expr/value.ts';
import { secretsOfPlan } from '../../plan/plan.ts';
import { type ActivationOptions, shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { installRelease } from '../../runtime/core/releases/install.ts';
import { verifyRelease } from '../../runtime/core/releases/verify.ts';
import type { ServedFolder } from '../../runtime/embedded/open.ts';

/** Where a server's new releases come from: a branch (`follow.ts`) or the working tree (`watch.ts`). */
export interface ChangeSource {
  /** Deploys the latest version if it is new. The promise never rejects. */
  deployChanges(): Promise<void>;
  /** Resolves when there may be a new version, and rejects once the server stops. */
  waitForChange(): Promise<unknown>;
  /** Returns the fields that this source adds to /healthz. */
  health(): JsonObject;
  close?(): Promise<void>;
}

/** What the server sends to the build process. */
export interface BuildRequest {
  root: string;
  /** The commit to build, or null for the working tree. */
  commit: string | null;
  /** The folder to write the release to. */
  releaseFolder: string;
  /** The names of the active release's secrets, which stay secret even if the commit no longer declares them. */
  secrets: string[];
}

/** Why a version of the catalog may not be deployed. The API names the diagnostics `findings`. */
export type BuildFailure = { message: string; findings: BuildDiagnostic[] };
export type BuildDiagnostic = { code: string; file: string; line: number; column: number; message: string };

/** The build process's response. If there is no failure, the release is in `releaseFolder`. */
export interface BuildResult {
  failure?: BuildFailure;
}

const BUILD_TIMEOUT = 600_000;

export type RefusedChange = BuildFailure & { commit: string | null };

/** Checks and builds a commit or the working tree, and activates the release if it passes. */
export class Deployer {
  /** The latest change, if it was refused. */
  refused: RefusedChange | null = null;

  constructor(
    readonly served: ServedFolder,
    readonly root: string,
    readonly activation: ActivationOptions,
    readonly signal: AbortSignal,
  ) {}

  /** The part of `refused` that /healthz may show without a token. */
  get refusedSummary(): Pick<RefusedChange, 'commit'> | null {
    return this.refused && { commit: this.refused.commit };
  }

  /** Tries to deploy a commit, or the working tree if `commit` is null. Returns false if it is refused. */
  async tryDeploy(commit: string | null): Promise<boolean> {
    const failure = await this.#deploy(commit).catch((error: Error) => ({ message: error.message, findings: [] }));
    if (this.signal.aborted) return false;
    const refused = failure ? { commit, ...failure } : null;
    if (refused && canonicalJson(refused) !== canonicalJson(this.refused)) printMessage(describeRefusal(refused));
    if (!refused && this.refused && commit === null) printMessage('The working tree is valid again.');
    this.refused = refused;
    return !refused;
  }

  async #deploy(commit: string | null): Promise<BuildFailure | undefined> {
    const tempFolder = await mkdtemp(join(tmpdir(), 'tenon-'));
    try {
      const releaseFolder = join(tempFolder, 'release');
      const secrets = commit === null ? [] : this.#activeSecrets();
      const { failure } = await runBuildProcess({ root: this.root, commit, releaseFolder, secrets }, this.signal);
      if (failure) return failure;
      const release = verifyRelease(releaseFolder);
      const { deployment } = await this.served.activate((state) => installRelease(state, release), this.activation);
      if (deployment.rollout?.status === 'withdrawn')
        printMessage(`Release ${shortReleaseId(deployment.release)} was withdrawn, so only \`deploy\` brings it back.`);
      return undefined;
    } finally {
      await rm(tempFolder, { recursive: true, force: true });
    }
  }

  #activeSecrets(): string[] {
    try {
      const { plan, candidatePlan = plan } = this.served.active();
      return [...new Set([plan, candidatePlan].flatMap(secretsOfPlan))];
    } catch {
      // No release is active yet, or its files are lost and this build will restore them.
      return [];
    }
  }
}

function runBuildProcess(request: BuildRequest, signal: AbortSignal): Promise<BuildResult> {
  return new Promise((resolve, reject) => {
    const child = fork(new URL('./gate.js', import.meta.url), [JSON.stringify(request)], {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      timeout: BUILD_TIMEOUT,
      signal,
    });
    child.on('message', (result) => resolve(result as BuildResult)).on('error', reject);
    child.on('close', (code, killedBy) =>
      reject(new Error(`The build ended early, with ${killedBy ?? `code ${code}`}.`)),
    );
  });
}

function describeRefusal({ commit, message, findings }: RefusedChange): string {
  const subject = commit === null ? 'the working tree' : `commit ${shortReleaseId(commit)}`;
  const lines = findings.map(
    (diagnostic) =>
      `  ${diagnostic.file}:${diagnostic.line}:${diagnostic.column} ${diagnostic.code}: ${diagnostic.message}`,
  );
  return [`Refused ${subject}. ${message}`, ...lines].join('\n');
}
