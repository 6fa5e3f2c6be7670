import { BUNDLE_FILE } from '../../../plan/release.ts';
import { UserError } from '../../../plan/user-error.ts';
import { readEnvironment } from '../../calls/environment.ts';
import { WorkerConnection } from '../../workers/connection.ts';
import { PROTOCOL_VERSION } from '../../workers/protocol.ts';
import type { Release, ReleaseCache } from './release.ts';

const WORKER_START_TIMEOUT = 30_000;

/** Refuses a release that matches its manifest and still could not serve. No handler is loaded. */
export async function smokeTestRelease(releases: ReleaseCache, id: string): Promise<Release> {
  try {
    const release = releases.get(id);
    release.snapshot.requireSound();
    await startWorker(release);
    return release;
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`The release cannot be used: ${(error as Error).message}. Build it again.`);
  }
}

function startWorker({ location, plan, snapshot }: Release): Promise<void> {
  const environment = readEnvironment(snapshot.secrets());
  const surroundings = { release: location, files: location.directory, limits: plan.settings.limits, environment };
  return new Promise((resolve, reject) => {
    const end = (fault?: string): void => {
      clearTimeout(timer);
      connection.terminate();
      if (fault) reject(new Error(`its ${BUNDLE_FILE} ${fault}`));
      else resolve();
    };
    const connection = new WorkerConnection(surroundings, {
      exited: end,
      receive(message) {
        if (message.kind === 'ready') end(message.version > PROTOCOL_VERSION ? 'needs a newer Tenon' : undefined);
      },
    });
    const timer = setTimeout(end, WORKER_START_TIMEOUT, 'did not start');
  });
}
