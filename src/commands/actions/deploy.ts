// `deploy`: makes a release the active one, or with `--dry-run` reports what that would change.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { MANIFEST_FILE } from '../../plan/release.ts';
import { UserError } from '../../plan/user-error.ts';
import { administratorName } from '../../runtime/core/library.ts';
import { diffSnapshots } from '../../runtime/core/releases/changes.ts';
import { type ActivationOptions, environmentAfter, isDeployed } from '../../runtime/core/releases/deployment.ts';
import { installRelease, type ReleaseInstaller } from '../../runtime/core/releases/install.ts';
import type { LoadedRelease } from '../../runtime/core/releases/release.ts';
import { smokeTestRelease } from '../../runtime/core/releases/smoke-test.ts';
import { verifyRelease } from '../../runtime/core/releases/verify.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import { activateInFolder, listPinnedRuns } from '../../runtime/embedded/activation.ts';
import type { StateFolder } from '../../runtime/embedded/open.ts';
import { hasStore } from '../../runtime/embedded/store/folder.ts';
import { printJson } from '../program.ts';
import { type ReleaseSource, resolveStateFolder, withRemote, withStateFolder } from '../release-source.ts';
import { type DeployReport, deployLines } from '../render/deploy.ts';
import { printLines } from '../render/terminal.ts';
import { commandLineFormatter, type RunCommand } from '../session.ts';

export const deploy: RunCommand<{ env?: string | false; dryRun?: boolean }> =
  (source) =>
  async ([directory], options) => {
    const state = resolveStateFolder(source, options.state);
    const storeRelease = directory === undefined ? await source.prepareRelease(options) : verifiedReleaseAt(directory);
    const environment = options.env === false ? null : options.env;
    const activation: ActivationOptions = { actor: administratorName(), via: 'deploy', environment };
    const { temporal, dryRun = false } = options;
    const report =
      temporal === undefined
        ? await (dryRun ? previewDeploy : activateRelease)(source, state, storeRelease, activation)
        : await withRemote(source, temporal, (remote) => remote.deploy(storeRelease, activation, dryRun));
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
        const environment = environmentAfter(active, activation);
        validateEnvironment(release.plan, environment ?? undefined);
        const changes = diffSnapshots(active && folder.releases.get(active.release).snapshot, release.snapshot);
        const changed = !isDeployed(active, { ...build, environment });
        const previous = active?.release ?? null;
        return {
          dry_run: true,
          changed,
          ...build,
          environment,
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
