// `deploy`: makes a release the active one, or with `--dry-run` reports what that would change.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { MANIFEST_FILE } from '../../plan/release.ts';
import { UserError } from '../../plan/user-error.ts';
import { admitEnvironment } from '../../runtime/admission.ts';
import { administratorName } from '../../runtime/library.ts';
import type { StateFolder } from '../../runtime/open.ts';
import { type Activation, activate, environmentAfter, isActive } from '../../runtime/releases/activate.ts';
import { changesBetween } from '../../runtime/releases/changes.ts';
import { type Keep, keepRelease } from '../../runtime/releases/keep.ts';
import { pinnedRuns } from '../../runtime/releases/pinned.ts';
import type { Release } from '../../runtime/releases/release.ts';
import { tryRelease } from '../../runtime/releases/trial.ts';
import { verifyRelease } from '../../runtime/releases/verify.ts';
import { hasStore } from '../../runtime/store/folder.ts';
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
    const activation: Activation = { actor: administratorName(), via: 'deploy', environment };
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
export function verifiedReleaseAt(directory: string): Keep {
  const folder = resolve(directory);
  if (directory === '' || !existsSync(join(folder, MANIFEST_FILE))) {
    throw new UserError(`"${directory}" is not a release: it has no ${MANIFEST_FILE}. \`tenon build\` writes one.`);
  }
  const release = verifyRelease(folder);
  return (state) => keepRelease(state, release);
}

function activateRelease(
  source: ReleaseSource,
  state: string,
  storeRelease: Keep,
  activation: Activation,
): Promise<DeployReport> {
  return withStateFolder(source, state, async (folder) => {
    const { deployment, previous, changed, release } = await activate(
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
      ...deployWarnings(folder, release),
    };
  });
}

/** Does a dry run. The release is loaded in a temporary state folder, so the real state folder is only read. */
async function previewDeploy(
  source: ReleaseSource,
  state: string,
  storeRelease: Keep,
  activation: Activation,
): Promise<DeployReport> {
  const scratch = mkdtempSync(join(tmpdir(), 'tenon-'));
  try {
    return await withStateFolder(source, scratch, async (scratchFolder) => {
      const build = await storeRelease(scratch);
      const release = await tryRelease(scratchFolder.releases, build.release);
      const compare = async (folder: StateFolder): Promise<DeployReport> => {
        const active = folder.store.deployments.active();
        const environment = environmentAfter(active, activation);
        admitEnvironment(release.plan, environment ?? undefined);
        const changes = changesBetween(active && folder.releases.get(active.release).snapshot, release.snapshot);
        const changed = !isActive(active, { ...build, environment });
        const previous = active?.release ?? null;
        return { dry_run: true, changed, ...build, environment, previous, changes, ...deployWarnings(folder, release) };
      };
      return hasStore(state) ? withStateFolder(source, state, compare) : compare(scratchFolder);
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Lists the release's secrets that are not set, and the unfinished runs that stay on older releases. */
function deployWarnings({ store }: StateFolder, release: Release): Pick<DeployReport, 'missing_secrets' | 'staying'> {
  return {
    missing_secrets: release.snapshot.missingSecrets(),
    staying: pinnedRuns(store).filter((pinned) => pinned.release !== release.id),
  };
}
