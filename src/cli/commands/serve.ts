// `tenon serve`: the `serve` of a release, plus `--follow` and `--watch`, which deploy new versions of the catalog
// while the server runs.
import { setTimeout as sleep } from 'node:timers/promises';
import { type ServeOptions, serve, serveUntilStopped } from '../../commands/actions/serve.ts';
import type { RunCommand } from '../../commands/session.ts';
import type { Rollout } from '../../gitops/deploy/deployer.ts';
import type { ChangeSource } from '../../gitops/deploy/feed.ts';
import { refusedChangeRoute } from '../../gitops/deploy/route.ts';
import { UserError } from '../../plan/user-error.ts';
import { administratorName } from '../../runtime/core/library.ts';
import type { ServedFolder } from '../../runtime/embedded/open.ts';
import type { RunningExtension } from '../../server/route.ts';
import { findCatalog } from '../../source/root.ts';

interface Options extends ServeOptions {
  follow?: string;
  interval?: number;
  watch?: boolean;
}

const DEFAULT_INTERVAL_MS = 5_000;
/** If there is already a release to serve, a slow fetch or build delays the start by at most this long. */
const FIRST_CHECK_TIMEOUT_MS = 10_000;

export const serveCatalog: RunCommand<Options> = (source) => async (args, options) => {
  const { follow, watch, interval = DEFAULT_INTERVAL_MS, env } = options;
  if (follow === undefined && options.interval !== undefined) throw new UserError('--interval needs --follow.');
  if (follow === undefined && !watch) return serve(source)(args, options);
  if (interval < 100 || interval > 86_400_000) throw new UserError('--interval is from 100ms to 1d.');
  const root = findCatalog(process.cwd());
  const controller = new AbortController();
  let rollout: Rollout | undefined;
  let feed: ChangeSource | undefined;
  let polling: Promise<void> | undefined;

  async function ensureActiveRelease(served: ServedFolder): Promise<void> {
    const { Rollout } = await import('../../gitops/deploy/deployer.ts');
    const activation = { actor: administratorName(), via: watch ? 'watch' : 'follow', environment: env } as const;
    rollout = new Rollout(served, root, activation, controller.signal);
    feed =
      follow === undefined
        ? await (await import('../../gitops/deploy/watch.ts')).watchTree(rollout)
        : await (await import('../../gitops/deploy/follow.ts')).followBranch(rollout, follow, interval);
    const before = served.store.deployments.active();
    const firstCheck = feed.look();
    polling = firstCheck.then(pollForChanges);
    const hasUsableRelease = before && (env ?? before.environment) === before.environment;
    await (hasUsableRelease
      ? Promise.race([firstCheck, sleep(FIRST_CHECK_TIMEOUT_MS, undefined, { ref: false })])
      : firstCheck);
    const active = served.store.deployments.active();
    if (active && (env ?? active.environment) === active.environment) return;
    await stop();
    const wanted = env === undefined ? '' : ` in the environment ${env}`;
    throw new UserError(`There is no release to serve${wanted}.`, rollout.refused ? 1 : 2);
  }

  async function pollForChanges(): Promise<void> {
    const waitForNextCheck = (): Promise<boolean> | undefined =>
      feed?.next().then(
        () => true,
        () => false,
      );
    while (await waitForNextCheck()) await feed?.look();
  }

  async function stop(): Promise<void> {
    controller.abort();
    await polling;
    await feed?.close?.();
  }

  const routes = [refusedChangeRoute(() => rollout?.refused ?? null)];
  if (watch) routes.push(...(await import('../../gitops/proposals/routes.ts')).proposalRoutes(root));
  const extension: RunningExtension = { routes, health: () => feed?.health() ?? {}, stop };
  return serveUntilStopped(source, options, [() => extension], ensureActiveRelease).finally(stop);
};
