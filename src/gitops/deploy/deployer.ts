import { fork } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { printMessage } from '../../commands/render/terminal.ts';
import { canonical } from '../../expr/value.ts';
import { secretsOfPlan } from '../../plan/plan.ts';
import { shortId } from '../../runtime/deployment.ts';
import type { Served } from '../../runtime/open.ts';
import type { Activation } from '../../runtime/releases/activate.ts';
import { keepRelease } from '../../runtime/releases/keep.ts';
import { verifyRelease } from '../../runtime/releases/verify.ts';
import type { GateFailure, GateRequest, GateResult } from './order.ts';

const BUILD_TIMEOUT = 600_000;

export type RefusedChange = GateFailure & { commit: string | null };

/** Takes commits or the working tree through the gate, and activates what passes. */
export class Rollout {
  /** The latest attempt, if it failed. */
  refused: RefusedChange | null = null;

  constructor(
    readonly served: Served,
    readonly root: string,
    readonly how: Activation,
    readonly signal: AbortSignal,
  ) {}

  /** All that /healthz may say of it. */
  get refusedInPublic(): Pick<RefusedChange, 'commit'> | null {
    return this.refused && { commit: this.refused.commit };
  }

  /** Says whether it is now active. */
  async attempt(commit: string | null): Promise<boolean> {
    const objection = await this.#deploy(commit).catch((error: Error) => ({ message: error.message, findings: [] }));
    if (this.signal.aborted) return false;
    const refused = objection ? { commit, ...objection } : null;
    if (refused && canonical(refused) !== canonical(this.refused)) printMessage(explain(refused));
    if (!refused && this.refused && commit === null) printMessage('The working tree is valid again.');
    this.refused = refused;
    return !refused;
  }

  async #deploy(commit: string | null): Promise<GateFailure | undefined> {
    const scratch = await mkdtemp(join(tmpdir(), 'tenon-'));
    try {
      const out = join(scratch, 'release');
      const secrets = commit === null ? [] : this.#activeSecrets();
      const { objection } = await askGate({ root: this.root, commit, out, secrets }, this.signal);
      if (objection) return objection;
      const release = verifyRelease(out);
      await this.served.activate((state) => keepRelease(state, release), this.how);
      return undefined;
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  #activeSecrets(): string[] {
    try {
      return secretsOfPlan(this.served.active().plan);
    } catch {
      // Nothing is active yet, or its files are lost and this build is to bring them back.
      return [];
    }
  }
}

function askGate(order: GateRequest, signal: AbortSignal): Promise<GateResult> {
  return new Promise((resolve, reject) => {
    const gate = fork(new URL('./gate.js', import.meta.url), [JSON.stringify(order)], {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      timeout: BUILD_TIMEOUT,
      signal,
    });
    gate.on('message', (judgement) => resolve(judgement as GateResult)).on('error', reject);
    gate.on('close', (code, killedBy) =>
      reject(new Error(`The build ended early, with ${killedBy ?? `code ${code}`}.`)),
    );
  });
}

function explain({ commit, message, findings }: RefusedChange): string {
  const subject = commit === null ? 'the working tree' : `commit ${shortId(commit)}`;
  const lines = findings.map((each) => `  ${each.file}:${each.line}:${each.column} ${each.code}: ${each.message}`);
  return [`Refused ${subject}. ${message}`, ...lines].join('\n');
}
