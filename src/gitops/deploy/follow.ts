// `serve --follow`: polls a git branch and deploys each new commit at its tip.
import { setTimeout as sleep } from 'node:timers/promises';
import { printMessage } from '../../commands/render/terminal.ts';
import { fetchTip, findBranch } from '../../source/branch.ts';
import type { ChangeSource, Deployer } from './deployer.ts';

/**
 * A refused commit is tried again after this many milliseconds, because the cause may be on this machine, such as a
 * package that is not installed yet.
 */
const RETRY_REFUSED_AFTER = 60_000;

/** Follows a branch. Only its tip counts, so a force-push is a change like any other. */
export async function followBranch(deployer: Deployer, branchName: string, interval: number): Promise<ChangeSource> {
  const { root, signal } = deployer;
  const branch = await findBranch(root, branchName);
  let deployed = lastDeployedCommit(deployer);
  let tip: string | null = null;
  let fetchedAt: string | null = null;
  let fetchError: string | undefined;
  let retryAt = 0;

  async function deployChanges(): Promise<void> {
    try {
      tip = await fetchTip(root, branch, signal);
    } catch (error) {
      const { message } = error as Error;
      if (message !== fetchError && !signal.aborted) printMessage(message);
      fetchError = message;
      return;
    }
    if (fetchError) printMessage(`${branchName} can be fetched again.`);
    [fetchError, fetchedAt] = [undefined, new Date().toISOString()];
    if (tip === deployed) deployer.refused = null;
    else if (tip !== deployer.refused?.commit || Date.now() >= retryAt) {
      if (await deployer.tryDeploy(tip)) deployed = tip;
      retryAt = Date.now() + RETRY_REFUSED_AFTER;
    }
  }

  return {
    deployChanges,
    waitForChange: () => sleep(interval, undefined, { signal }),
    health() {
      // Git's message may name hosts and paths, and /healthz needs no token, so the message is only logged.
      const error = fetchError ? `Cannot fetch ${branchName}. The server's log has the cause.` : null;
      return { follow: { branch: branchName, tip, fetched_at: fetchedAt, error, refused: deployer.refusedSummary } };
    },
  };
}

/**
 * Returns the commit that was deployed before the server started. With it, a restart does not build that commit again,
 * and does not undo a manual `deploy`, which lasts until the next commit.
 */
function lastDeployedCommit({ served, activation }: Deployer): string | null | undefined {
  const { deployments } = served.store;
  const active = deployments.active();
  if (!active || active.via === 'serve' || active.via === 'watch') return undefined;
  if ((activation.environment ?? active.environment) !== active.environment) return undefined;
  try {
    served.active();
  } catch {
    // The active release's files are lost. Building the commit again restores them.
    return undefined;
  }
  return deployments.history(1, 'follow')[0]?.commit;
}
