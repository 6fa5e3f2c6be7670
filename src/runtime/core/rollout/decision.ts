// Decides what a deploy adds to the list of deployments, and what the end of a rollout does. Both hosts follow it.
import { DEFAULT_ROLLOUT, type Settings } from '../../../plan/settings.ts';
import { Refusal } from '../refusal.ts';
import {
  type ActivationOptions,
  type Candidate,
  type Deployment,
  environmentAfter,
  isDeployed,
  type NewDeployment,
  type Rollout,
} from '../releases/deployment.ts';
import type { ReleaseBuild } from '../releases/install.ts';

/** Either what the deploy adds, or the earlier deployment that already says what holds for its release. */
export type DeploymentDecision =
  { changed: true; deployment: NewDeployment } | { changed: false; deployment: Deployment };

/** Why a rollout ends. */
export type RolloutEnding = { isPromoted: true } | { isPromoted: false; reason: string };

/** The name under which a rollout's own decisions are recorded. */
export const ROLLOUT_ACTOR = 'tenon';

/** `history` has the newest deployment first, and includes the active one if there is any. */
export function decideDeployment(
  history: Deployment[],
  { release, commit, skipsRollout }: ReleaseBuild,
  settings: Settings,
  options: ActivationOptions,
): DeploymentDecision {
  const { actor, via, share } = options;
  const [latest] = history;
  const active = history.find(({ rollout }) => !rollout);
  const entry: NewDeployment = { release, commit, environment: environmentAfter(active, options), actor, via };
  if (!latest || !active) return { changed: true, deployment: entry };
  if (latest === active && isDeployed(active, entry)) return { changed: false, deployment: active };

  const isWantedNow = options.now || via === 'watch' || (skipsRollout && share === undefined);
  const own = history.find((one) => one.release === release);
  if (own?.rollout?.status === 'withdrawn' && via !== 'deploy' && !isWantedNow)
    return { changed: false, deployment: own };
  const isOtherEnvironment = entry.environment !== active.environment;
  if (isOtherEnvironment && share !== undefined)
    throw new Refusal(
      'invalid',
      'Runs in two environments cannot be compared, so --share cannot change the environment.',
    );
  if (isWantedNow || isOtherEnvironment || release === active.release) return { changed: true, deployment: entry };

  if (own === latest && latest.rollout?.status === 'candidate') {
    if (share === undefined || share === latest.rollout.share) return { changed: false, deployment: latest };
    return { changed: true, deployment: { ...entry, rollout: { ...latest.rollout, share } } };
  }
  const wasActive = history.some((one) => one.release === release && !one.rollout);
  if (share === undefined && (wasActive || !settings.rollout)) return { changed: true, deployment: entry };
  const terms = settings.rollout ?? DEFAULT_ROLLOUT;
  const rollout: Rollout = {
    id: latest.number + 1,
    status: 'candidate',
    share: share ?? terms.share,
    runs: terms.runs,
    until: new Date(Date.now() + terms.duration).toISOString(),
  };
  return { changed: true, deployment: { ...entry, rollout } };
}

export function deploymentAfterRollout(
  { release, commit, environment, rollout }: Candidate,
  ending: RolloutEnding,
  actor: string,
): NewDeployment {
  const entry: NewDeployment = { release, commit, environment, actor, via: 'rollout' };
  return ending.isPromoted ? entry : { ...entry, rollout: { ...rollout, status: 'withdrawn', reason: ending.reason } };
}

/** Returns the candidate, unless there is none or it has been withdrawn. */
export function runningCandidate<T extends Candidate>(active: { candidate?: T } | undefined): T | undefined {
  return active?.candidate?.rollout.status === 'candidate' ? active.candidate : undefined;
}

export function requireCandidate<T extends Candidate>(active: { candidate?: T } | undefined): T {
  const candidate = runningCandidate(active);
  if (candidate) return candidate;
  throw new Refusal(
    'conflict',
    'No release is being rolled out. To bring back one that was withdrawn, deploy it again.',
  );
}
