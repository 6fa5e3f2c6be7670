import { secretsOfPlan } from '../plan/plan.ts';
import { missingVariables } from '../runtime/calls/environment.ts';
import type { ActiveRelease, ServerExtension } from '../server/context.ts';
import { describeRelease } from './render/deploy.ts';

const POLL_INTERVAL_MS = 100;

interface ReleaseWatchOptions {
  active(): ActiveRelease | Promise<ActiveRelease>;
  log(text: string): void;
}

/** A line for each change of the active release, whichever process made it. */
export function logActivations(callsTools: boolean): ServerExtension {
  return async (server) => ({ stop: await watchActiveRelease(server, callsTools) });
}

/** A process that calls tools is also told the secrets that it lacks, at once and after each change. Gives the way to stop. */
export async function watchActiveRelease(
  { active, log }: ReleaseWatchOptions,
  callsTools: boolean,
): Promise<() => void> {
  let known: string | undefined;
  const look = async (): Promise<void> => {
    const release = await active();
    const described = describeRelease(release);
    if (described === known) return;
    if (known !== undefined) log(`Activated ${described}.`);
    known = described;
    const missing = callsTools ? missingVariables(secretsOfPlan(release.plan)) : [];
    if (missing.length > 0) {
      log(
        `Secrets that are not set here: ${missing.join(', ')}. What needs them fails until they are set at a restart.`,
      );
    }
  };
  await look();
  // Whatever needs the release reports why it cannot be read.
  const timer = setInterval(() => look().catch(() => {}), POLL_INTERVAL_MS);
  return () => clearInterval(timer);
}
