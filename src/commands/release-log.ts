// Logs changes of the active release, for the long-running commands `serve` and `worker`.
import { secretsNeededIn } from '../plan/plan.ts';
import { missingVariables } from '../runtime/calls/environment.ts';
import type { ActiveRelease } from '../server/context.ts';
import type { ServerExtension } from '../server/route.ts';
import { describeRelease } from './render/deploy.ts';

const POLL_INTERVAL_MS = 100;

interface ReleaseWatchOptions {
  active(): ActiveRelease | Promise<ActiveRelease>;
  log(text: string): void;
}

/** A server extension that logs each change of the active release, whichever process deployed it. */
export function logActivations(callsTools: boolean): ServerExtension {
  return async (server) => ({ stop: await watchActiveRelease(server, callsTools) });
}

/**
 * Polls the active release and logs each change. If this process calls tools, it also logs which of the release's
 * secrets are not set, at the start and after each change. Returns a function that stops the polling.
 */
export async function watchActiveRelease(
  { active, log }: ReleaseWatchOptions,
  callsTools: boolean,
): Promise<() => void> {
  let lastLogged: string | undefined;
  const poll = async (): Promise<void> => {
    const release = await active();
    const description = describeRelease(release);
    if (description === lastLogged) return;
    if (lastLogged !== undefined) log(`Activated ${description}.`);
    lastLogged = description;
    const missing = callsTools ? missingVariables(secretsNeededIn(release.plan, release.environment)) : [];
    if (missing.length > 0) {
      log(
        `Secrets that are not set here: ${missing.join(', ')}. What needs them fails until they are set at a restart.`,
      );
    }
  };
  await poll();
  // Errors are ignored here. If the release cannot be read, the code that needs it reports why.
  const timer = setInterval(() => poll().catch(() => {}), POLL_INTERVAL_MS);
  return () => clearInterval(timer);
}
