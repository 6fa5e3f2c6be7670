// `tenon serve`: the `serve` of a release, plus `--follow` and `--watch`, which deploy new versions of the catalog
// while the server runs.

import { type ServeOptions, serve, serveUntilStopped } from '../../commands/actions/serve.ts';
import type { RunCommand } from '../../commands/session.ts';
import { DeployLoop } from '../../gitops/deploy/loop.ts';
import { UserError } from '../../plan/user-error.ts';
import { findCatalog } from '../../source/root.ts';

interface Options extends ServeOptions {
  follow?: string;
  interval?: number;
  watch?: boolean;
}

const DEFAULT_INTERVAL_MS = 5_000;

export const serveCatalog: RunCommand<Options> = (source) => async (args, options) => {
  const { follow, watch, interval = DEFAULT_INTERVAL_MS, env } = options;
  if (follow === undefined && options.interval !== undefined) throw new UserError('--interval needs --follow.');
  if (follow === undefined && !watch) return serve(source)(args, options);
  if (interval < 100 || interval > 86_400_000) throw new UserError('--interval is from 100ms to 1d.');
  const root = findCatalog(process.cwd());
  const loop = new DeployLoop({
    root,
    follow: follow === undefined ? undefined : { branch: follow, interval },
    environment: env,
  });
  const proposalRoutes = watch ? (await import('../../gitops/proposals/routes.ts')).proposalRoutes(root) : [];
  const extension = loop.extension(proposalRoutes);
  return serveUntilStopped(source, options, [() => extension], (served) => loop.start(served)).finally(() =>
    loop.stop(),
  );
};
