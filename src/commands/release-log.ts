// Logs changes of the active release and the candidate, for the long-running commands `serve` and `worker`.
import { secretsNeededIn } from '../plan/plan.ts';
import { missingVariables } from '../runtime/calls/environment.ts';
import { describeRollout } from '../runtime/observe/rollout-wording.ts';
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
    const { plan, environment, candidate, candidatePlan } = release;
    const news = candidate
      ? describeRollout(candidate.release, candidate.rollout)
      : `Activated ${describeRelease(release)}.`;
    if (news === lastLogged) return;
    if (lastLogged !== undefined || candidate) log(news);
    lastLogged = news;
    const needed = callsTools
      ? [plan, candidatePlan].flatMap((one) => (one ? secretsNeededIn(one, environment) : []))
      : [];
    const missing = missingVariables([...new Set(needed)]);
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
