import { BUNDLE_FILE } from '../../../plan/release.ts';
import { UserError } from '../../../plan/user-error.ts';
import { readEnvironment } from '../../calls/environment.ts';
import { WorkerConnection } from '../../workers/connection.ts';
import { PROTOCOL_VERSION } from '../../workers/protocol.ts';
import type { LoadedRelease, ReleaseCache } from './release.ts';

const WORKER_START_TIMEOUT = 30_000;

/** Checks that a release can serve, by reading its whole plan and starting its worker. No handler is loaded. */
export async function smokeTestRelease(releases: ReleaseCache, id: string): Promise<LoadedRelease> {
  try {
    const release = releases.get(id);
    release.snapshot.requireReadable();
    await startWorker(release);
    return release;
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`The release cannot be used: ${(error as Error).message}. Build it again.`);
  }
}

function startWorker({ location, plan, snapshot }: LoadedRelease): Promise<void> {
  const environment = readEnvironment(snapshot.secrets());
  const context = { release: location, files: location.directory, limits: plan.settings.limits, environment };
  return new Promise((resolve, reject) => {
    const end = (problem?: string): void => {
      clearTimeout(timer);
      connection.terminate();
      if (problem) reject(new Error(`its ${BUNDLE_FILE} ${problem}`));
      else resolve();
    };
    const connection = new WorkerConnection(context, {
      exited: end,
      receive(message) {
        if (message.kind === 'ready') end(message.version > PROTOCOL_VERSION ? 'needs a newer Tenon' : undefined);
      },
    });
    const timer = setTimeout(end, WORKER_START_TIMEOUT, 'did not start');
  });
}
