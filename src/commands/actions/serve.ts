// `serve`: opens the backend, makes sure that a release is active, and runs the HTTP server until a stop signal.
import { existsSync } from 'node:fs';
import { showDuration } from '../../plan/duration.ts';
import { administratorName } from '../../runtime/core/library.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { isSameBuild, planFolder, releaseFolder } from '../../runtime/core/releases/install.ts';
import { releaseHistory } from '../../runtime/embedded/activation.ts';
import { openServedFolder, openTokens, type ServedFolder, type TokenStore } from '../../runtime/embedded/open.ts';
import { FolderRollout } from '../../runtime/embedded/rollout.ts';
import { stateFolderStats } from '../../runtime/embedded/stats.ts';
import type { ServerBackend } from '../../server/context.ts';
import { type RunningServer, startServer } from '../../server/index.ts';
import type { ServerExtension } from '../../server/route.ts';
import { logActivations } from '../release-log.ts';
import { openRemote, pollActiveRelease, type ReleaseSource, resolveStateFolder } from '../release-source.ts';
import { printLines, printLog, printMessage } from '../render/terminal.ts';
import {
  commandLineFormatter,
  DEFAULT_GRACE_MS,
  type RunCommand,
  type StateOptions,
  waitForStopSignal,
} from '../session.ts';

export interface ServeOptions extends StateOptions {
  port: number;
  host: string;
  env?: string;
  grace?: number;
  cors?: string[];
}

const LOOPBACK = /^http:\/\/(127\.|\[::1\])/;

export const serve: RunCommand<ServeOptions> = (source) => (_, options) => serveUntilStopped(source, options, []);

/**
 * Runs the server until a stop signal. `ensureActiveRelease` is called once the state folder is open, and must leave a
 * release active.
 */
export async function serveUntilStopped(
  source: ReleaseSource,
  options: ServeOptions,
  extensions: ServerExtension[],
  ensureActiveRelease = activateInitialRelease,
): Promise<number> {
  const { host, port, grace = DEFAULT_GRACE_MS } = options;
  const state = resolveStateFolder(source, options.state);
  const administratorToken = process.env.TENON_TOKEN?.trim() || undefined;
  // Tools inherit this process's environment, and must not get the administrator's token.
  delete process.env.TENON_TOKEN;

  let store: TokenStore | undefined;
  const open = async (): Promise<ServerBackend> => {
    store = openTokens(state, source.addon);
    if (options.temporal !== undefined) return remoteBackend(source, options.temporal, options.env, store);
    const served = await openServedFolder({ state, addon: source.addon, log: printLog, reveal: options.reveal });
    await ensureActiveRelease(served, source, options).catch(async (error) => {
      await served.runtime.close({ grace });
      throw error;
    });
    served.releases.get(served.active().release).runners.warm();
    return embeddedBackend(served, store);
  };
  const signalled = waitForStopSignal();
  try {
    const server = await startServer({
      host,
      port,
      administratorToken,
      origins: options.cors,
      open,
      extensions: [logActivations(options.temporal === undefined), ...extensions],
      log: printMessage,
    });
    if (!administratorToken && !store?.tokens.list().some((token) => token.revoked_at === null)) {
      const create = commandLineFormatter(source, { state: options.state })(
        'token',
        'create',
        'NAME',
        '--role',
        'ROLE',
      );
      printMessage(`There is no token yet, and the API needs one. Make it while the server runs:\n  ${create}`);
      printMessage(
        "Or start the server with TENON_TOKEN set to a long random text, which is then the administrator's token.",
      );
    }
    printServerAddress(server, options);
    await signalled;
    printMessage(
      options.temporal ? 'Stopping.' : `Stopping. Calls with an effect get ${showDuration(grace)} to finish.`,
    );
    await server.stop(grace);
  } finally {
    store?.close();
  }
  return 0;
}

function embeddedBackend(served: ServedFolder, { tokens }: TokenStore): ServerBackend {
  const { runtime, active, store } = served;
  const rollout = new FolderRollout(store);
  return {
    runtime,
    active,
    planOf(release) {
      if ([releaseFolder, planFolder].some((folderOf) => existsSync(folderOf(store.state, release))))
        return served.planOf(release);
      throw new Refusal('unknown', `The state folder does not have the release ${release}.`);
    },
    history: (limit) => releaseHistory(store, limit),
    rollout: () => rollout.report(),
    stats: (window, signal) => stateFolderStats(store, window, signal),
    grantOf: (digest) => tokens.grantOf(digest),
    schedules: {
      adopt: (ids) => store.transaction(() => store.schedules.adopt(ids)),
      advance: (id, time) => store.transaction(() => store.schedules.advance(id, time)),
    },
  };
}

/** Opens a backend on Temporal. Access tokens are still read from the state folder. */
async function remoteBackend(
  source: ReleaseSource,
  address: string,
  env: string | undefined,
  { tokens }: TokenStore,
): Promise<ServerBackend> {
  const remote = await openRemote(source, address);
  try {
    if (env !== undefined) await remote.switchEnvironment(env, administratorName());
    await pollActiveRelease(remote);
    return { ...remote, grantOf: (digest) => tokens.grantOf(digest) };
  } catch (error) {
    await remote.runtime.close();
    throw error;
  }
}

function printServerAddress({ url, context }: RunningServer, { json }: ServeOptions): void {
  const { release, commit, environment } = context.active();
  if (!LOOPBACK.test(url))
    printMessage('Other machines can reach this server, and it speaks plain HTTP. Put TLS in front of it.');
  const inEnvironment = environment === null ? '' : ` (${environment})`;
  // The JSON is on one line, because the process keeps running and a reader cannot wait for the output to end.
  if (json) printLines([JSON.stringify({ url, release, commit, environment })]);
  else printLines([`Serving release ${shortReleaseId(release)}${inEnvironment} at ${url}`]);
}

/**
 * Chooses the release that a server starts with. Starting a different bundle than last time deploys that bundle, as
 * users expect when they ship a new image. Starting the same bundle again is only a restart, and must not undo
 * deployments that were made in between.
 */
async function activateInitialRelease(
  served: ServedFolder,
  source: ReleaseSource,
  options: StateOptions & { env?: string },
): Promise<void> {
  const { deployments } = served.store;
  const activation = { actor: administratorName(), environment: options.env };
  const active = deployments.active();
  if (!active || (source.bundledBuild && !isSameBuild(source.bundledBuild, deployments.history(1, 'serve')[0]))) {
    const { deployment } = await served.activate(await source.prepareRelease(options), { ...activation, via: 'serve' });
    if (active && active.release !== deployment.release && !deployment.rollout)
      printMessage(`This bundle replaces release ${shortReleaseId(active.release)}.`);
    return;
  }
  if ((options.env ?? active.environment) !== active.environment) {
    await served.activate(() => ({ release: active.release, commit: active.commit }), { ...activation, via: 'deploy' });
  }
  if (source.bundledBuild && [active.release, active.candidate?.release].includes(source.bundledBuild.release)) return;
  const ownRelease = source.bundledBuild ? 'this bundle' : 'the working tree as it is now';
  printMessage(`The active release is the one that ${active.actor} deployed at ${active.at}.`);
  printMessage(`To serve ${ownRelease}: ${commandLineFormatter(source, options)('deploy')}`);
}
