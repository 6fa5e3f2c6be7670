import { setTimeout as sleep } from 'node:timers/promises';
import { type ServeOptions, serve, serveUntilStopped } from '../../commands/actions/serve.ts';
import type { CommandAction } from '../../commands/program.ts';
import type { Rollout } from '../../gitops/deploy/deployer.ts';
import type { ChangeSource } from '../../gitops/deploy/feed.ts';
import { refusedChangeRoute } from '../../gitops/deploy/route.ts';
import { UserError } from '../../plan/user-error.ts';
import { administratorName } from '../../runtime/library.ts';
import type { Served } from '../../runtime/open.ts';
import type { RunningExtension } from '../../server/context.ts';
import { findCatalog } from '../../source/root.ts';
import { catalogReleaseSource } from '../release-source.ts';

interface Options extends ServeOptions {
  follow?: string;
  interval?: number;
  watch?: boolean;
}

const INTERVAL = 5_000;
/** With a release to serve already, a slow remote or build holds up the start for no longer than this. */
const FIRST_LOOK = 10_000;

const serveCatalog: CommandAction<Options> = async (args, options) => {
  const { follow, watch, interval = INTERVAL, env } = options;
  if (follow === undefined && options.interval !== undefined) throw new UserError('--interval needs --follow.');
  if (follow === undefined && !watch) return serve(catalogReleaseSource)(args, options);
  if (interval < 100 || interval > 86_400_000) throw new UserError('--interval is from 100ms to 1d.');
  const root = findCatalog(process.cwd());
  const stopper = new AbortController();
  let rollout: Rollout | undefined;
  let feed: ChangeSource | undefined;
  let looking: Promise<void> | undefined;

  async function settle(served: Served): Promise<void> {
    const { Rollout } = await import('../../gitops/deploy/deployer.ts');
    const how = { actor: administratorName(), via: watch ? 'watch' : 'follow', environment: env } as const;
    rollout = new Rollout(served, root, how, stopper.signal);
    feed =
      follow === undefined
        ? await (await import('../../gitops/deploy/watch.ts')).watchTree(rollout)
        : await (await import('../../gitops/deploy/follow.ts')).followBranch(rollout, follow, interval);
    const before = served.store.deployments.active();
    const first = feed.look();
    looking = first.then(keepLooking);
    const canWait = before && (env ?? before.environment) === before.environment;
    await (canWait ? Promise.race([first, sleep(FIRST_LOOK, undefined, { ref: false })]) : first);
    const active = served.store.deployments.active();
    if (active && (env ?? active.environment) === active.environment) return;
    await stop();
    const wanted = env === undefined ? '' : ` in the environment ${env}`;
    throw new UserError(`There is no release to serve${wanted}.`, rollout.refused ? 1 : 2);
  }

  async function keepLooking(): Promise<void> {
    const isTime = (): Promise<boolean> | undefined =>
      feed?.next().then(
        () => true,
        () => false,
      );
    while (await isTime()) await feed?.look();
  }

  async function stop(): Promise<void> {
    stopper.abort();
    await looking;
    await feed?.close?.();
  }

  const routes = [refusedChangeRoute(() => rollout?.refused ?? null)];
  if (watch) routes.push(...(await import('../../gitops/proposals/routes.ts')).proposalRoutes(root));
  const service: RunningExtension = { routes, health: () => feed?.health() ?? {}, stop };
  return serveUntilStopped(catalogReleaseSource, options, [() => service], settle).finally(stop);
};

export default serveCatalog;
