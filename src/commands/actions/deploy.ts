// `deploy`: makes a release the active one or a candidate, or with `--dry-run` reports what that would change.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { isExcludedFromId, MANIFEST_FILE } from '../../plan/release.ts';
import { UserError } from '../../plan/user-error.ts';
import { administratorName } from '../../runtime/core/library.ts';
import { diffSnapshots } from '../../runtime/core/releases/changes.ts';
import { type ActivationOptions, type Deployment, shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import {
  earlierFolder,
  installRelease,
  type ReleaseInstaller,
  releaseFolder,
} from '../../runtime/core/releases/install.ts';
import type { LoadedRelease } from '../../runtime/core/releases/release.ts';
import { smokeTestRelease } from '../../runtime/core/releases/smoke-test.ts';
import { verifyRelease } from '../../runtime/core/releases/verify.ts';
import { decideDeployment } from '../../runtime/core/rollout/decision.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import { activateInFolder, listPinnedRuns } from '../../runtime/embedded/activation.ts';
import type { StateFolder } from '../../runtime/embedded/open.ts';
import { hasStore } from '../../runtime/embedded/store/folder.ts';
import { printJson } from '../program.ts';
import {
  type ReleaseSource,
  type RemoteBackend,
  resolveStateFolder,
  withRemote,
  withStateFolder,
} from '../release-source.ts';
import { type DeployReport, deployLines } from '../render/deploy.ts';
import { printLines } from '../render/terminal.ts';
import { commandLineFormatter, type RunCommand } from '../session.ts';

const RELEASE_ID = /^[\da-f]{6,64}$/i;
const MAX_REMOTE_HISTORY = 500;

interface DeployOptions extends Pick<ActivationOptions, 'now' | 'share'> {
  env?: string | false;
  dryRun?: boolean;
}

export const deploy: RunCommand<DeployOptions> =
  (source) =>
  async ([named], options) => {
    const { temporal, dryRun = false, now, share } = options;
    const state = resolveStateFolder(source, options.state);
    const environment = options.env === false ? null : options.env;
    const activation: ActivationOptions = { actor: administratorName(), via: 'deploy', environment, now, share };
    const isId = named !== undefined && RELEASE_ID.test(named) && !existsSync(named);
    const built = isId
      ? undefined
      : named === undefined
        ? await source.prepareRelease({ ...options, isForDeploy: true })
        : verifiedReleaseAt(named);
    const report =
      temporal === undefined
        ? await (dryRun ? previewDeploy : activateRelease)(
            source,
            state,
            built ?? (await earlierInFolder(source, state, named as string)),
            activation,
          )
        : await withRemote(source, temporal, async (remote) =>
            remote.deploy(built ?? (await earlierOnRemote(remote, named as string)), activation, dryRun),
          );
    if (options.json) printJson(report);
    else printLines(deployLines(report, commandLineFormatter(source, options)));
    return 0;
  };

/** Verifies the built release in a directory, and returns the function that copies it into a state folder. */
export function verifiedReleaseAt(directory: string): ReleaseInstaller {
  const folder = resolve(directory);
  if (directory === '' || !existsSync(join(folder, MANIFEST_FILE))) {
    throw new UserError(`"${directory}" is not a release: it has no ${MANIFEST_FILE}. \`tenon build\` writes one.`);
  }
  const release = verifyRelease(folder);
  return (state) => installRelease(state, release);
}

async function earlierInFolder(source: ReleaseSource, state: string, prefix: string): Promise<ReleaseInstaller> {
  const history = hasStore(state)
    ? await withStateFolder(source, state, async ({ store }) => store.deployments.history())
    : [];
  const { release, commit } = findEarlier(history, prefix);
  const folder = [releaseFolder(state, release), earlierFolder(state, release)].find(existsSync);
  if (!folder) {
    const remedy = commit ? `\`tenon build --ref ${shortReleaseId(commit)}\` builds it again.` : 'Deploy its folder.';
    throw new UserError(`The state folder no longer has release ${shortReleaseId(release)}. ${remedy}`);
  }
  // A dry run installs into another folder. An installed release has no SQLite addon, and needs none.
  const verified = verifyRelease(folder, {
    id: release,
    has: (path) => !isExcludedFromId(path),
  });
  return (target) => ({ release: installRelease(target, verified).release, commit });
}

async function earlierOnRemote(remote: RemoteBackend, prefix: string): Promise<ReleaseInstaller> {
  const { release, commit } = findEarlier(await remote.history(MAX_REMOTE_HISTORY), prefix);
  await remote.fetch(release);
  return () => ({ release, commit });
}

function findEarlier(history: Deployment[], prefix: string): Deployment {
  const [found, ...others] = history.filter(({ release }) => release.startsWith(prefix.toLowerCase()));
  if (!found) throw new UserError(`"${prefix}" is neither a folder nor the id of a release that \`releases\` lists.`);
  if (others.some(({ release }) => release !== found.release))
    throw new UserError(`The ids of several releases begin with ${prefix}. Give more of it.`);
  return found;
}

function activateRelease(
  source: ReleaseSource,
  state: string,
  storeRelease: ReleaseInstaller,
  activation: ActivationOptions,
): Promise<DeployReport> {
  return withStateFolder(source, state, async (folder) => {
    const { deployment, previous, changed, release } = await activateInFolder(
      folder.store,
      folder.releases,
      storeRelease,
      activation,
    );
    return {
      dry_run: false,
      changed,
      ...deployment,
      previous: previous?.release ?? null,
      ...deployWarnings(folder, release, deployment.environment),
    };
  });
}

/** Does a dry run. The release is loaded in a temporary state folder, so the real state folder is only read. */
async function previewDeploy(
  source: ReleaseSource,
  state: string,
  storeRelease: ReleaseInstaller,
  activation: ActivationOptions,
): Promise<DeployReport> {
  const scratch = mkdtempSync(join(tmpdir(), 'tenon-'));
  try {
    return await withStateFolder(source, scratch, async (scratchFolder) => {
      const build = await storeRelease(scratch);
      const release = await smokeTestRelease(scratchFolder.releases, build.release);
      const compare = async (folder: StateFolder): Promise<DeployReport> => {
        const active = folder.store.deployments.active();
        const { changed, deployment } = decideDeployment(
          folder.store.deployments.history(),
          build,
          release.plan.settings,
          activation,
        );
        const { environment, rollout } = deployment;
        validateEnvironment(release.plan, environment ?? undefined);
        const changes = diffSnapshots(active && folder.releases.get(active.release).snapshot, release.snapshot);
        const previous = active?.release ?? null;
        return {
          dry_run: true,
          changed,
          release: build.release,
          commit: build.commit,
          environment,
          rollout,
          previous,
          changes,
          ...deployWarnings(folder, release, environment),
        };
      };
      return hasStore(state) ? withStateFolder(source, state, compare) : compare(scratchFolder);
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Lists the release's secrets that are not set, and the unfinished runs that stay on older releases. */
function deployWarnings(
  { store }: StateFolder,
  release: LoadedRelease,
  environment: string | null,
): Pick<DeployReport, 'missing_secrets' | 'staying'> {
  return {
    missing_secrets: release.snapshot.missingSecrets(environment),
    staying: listPinnedRuns(store).filter((pinned) => pinned.release !== release.id),
  };
}
