import { setTimeout as sleep } from 'node:timers/promises';
import { printMessage } from '../../commands/render/terminal.ts';
import { fetchTip, findBranch } from '../../source/branch.ts';
import type { Rollout } from './deployer.ts';
import type { ChangeSource } from './feed.ts';

/** The cause may lie with this machine, such as a package that is not installed yet. */
const RETRY_REFUSED_AFTER = 60_000;

/** The commits of a branch. Only its tip counts, so a force-push is a change like any other. */
export async function followBranch(rollout: Rollout, given: string, interval: number): Promise<ChangeSource> {
  const { root, signal } = rollout;
  const branch = await findBranch(root, given);
  let deployed = deployedBefore(rollout);
  let tip: string | null = null;
  let fetchedAt: string | null = null;
  let trouble: string | undefined;
  let retryAt = 0;

  async function look(): Promise<void> {
    try {
      tip = await fetchTip(root, branch, signal);
    } catch (error) {
      const { message } = error as Error;
      if (message !== trouble && !signal.aborted) printMessage(message);
      trouble = message;
      return;
    }
    if (trouble) printMessage(`${given} can be fetched again.`);
    [trouble, fetchedAt] = [undefined, new Date().toISOString()];
    if (tip === deployed) rollout.refused = null;
    else if (tip !== rollout.refused?.commit || Date.now() >= retryAt) {
      if (await rollout.attempt(tip)) deployed = tip;
      retryAt = Date.now() + RETRY_REFUSED_AFTER;
    }
  }

  return {
    look,
    next: () => sleep(interval, undefined, { signal }),
    health() {
      // What git says may name hosts and paths, and /healthz needs no token.
      const error = trouble ? `Cannot fetch ${given}. The server's log has the cause.` : null;
      return { follow: { branch: given, tip, fetched_at: fetchedAt, error, refused: rollout.refusedInPublic } };
    },
  };
}

/** A restart builds nothing again, and does not undo a `deploy` by hand: that lasts until the next commit. */
function deployedBefore({ served, how }: Rollout): string | null | undefined {
  const { deployments } = served.store;
  const active = deployments.active();
  if (!active || active.via === 'serve' || active.via === 'watch') return undefined;
  if ((how.environment ?? active.environment) !== active.environment) return undefined;
  try {
    served.active();
  } catch {
    // Its files are lost, and building it again brings them back.
    return undefined;
  }
  return deployments.history(1, 'follow')[0]?.commit;
}
