// Acts on a run's requests after they are committed: starts tool and model calls, and sets timers.
import { CLOCK_TOLERANCE } from '../../../engine/execution.ts';
import type { RequestOf } from '../../../engine/host.ts';
import { asRepeatedAfterCrash, type Outcome } from '../../../engine/outcome.ts';
import { checkActivePolicy } from '../../../engine/policy/authorize.ts';
import { MAX_TIMER_MS } from '../../calls/context.ts';
import { checkDailyLimit, dailyLimitOf, dayOf, isPaid } from '../../core/daily-cost.ts';
import { needsOwnProcess } from '../../tools/call-slots.ts';
import type { DailyCostTable } from '../store/daily-costs.ts';
import type { ActiveDeployment } from '../store/deployments.ts';
import { isCall, type OpenCall } from './call-queue.ts';
import type { LiveRequest, LiveRun } from './live-run.ts';
import type { RateLimiter } from './rate-limiter.ts';
import type { RunWatchers } from './watchers.ts';

/** Whether the run is about to make a call that changes something, so that the journal must be synced to disk first. */
export function hasUnsentWrite({ unsent }: LiveRun): boolean {
  return unsent.some(({ request }) => request.kind === 'call' && request.tool.effect !== 'read');
}

const alwaysDequeues = (): boolean => true;

/** Queues a request to be acted on once the transaction is committed. */
export function queueForDispatch(run: LiveRun, openRequest: LiveRequest): void {
  if (isCall(openRequest)) openRequest.dequeue = alwaysDequeues;
  // The store itself answers a conversation's request, as the commit batch gives this input to the run.
  if (openRequest.request.kind === 'conversation')
    run.inputs.push({ to: openRequest, outcome: { value: null }, due: 0 });
  else run.unsent.push(openRequest);
}

/** Returns the failure for a call that the policies of the active release or of a candidate forbid. */
export function activePolicyFailure(
  active: ActiveDeployment | undefined,
  run: LiveRun,
  { request }: OpenCall,
): Outcome | undefined {
  const check = (deployed: Pick<ActiveDeployment, 'release' | 'settings'> | undefined): Outcome | undefined =>
    deployed && deployed.release !== run.release.id
      ? checkActivePolicy(request, deployed.settings, run.metadata, run.environment)
      : undefined;
  return check(active) ?? check(active?.candidate);
}

/** Returns the failure for a request to a model that `limits.cost_per_day` forbids. */
function dailyLimitFailure(
  active: ActiveDeployment | undefined,
  run: LiveRun,
  request: RequestOf<'model'>,
  dailyCosts: DailyCostTable,
): Outcome | undefined {
  const limit = dailyLimitOf(run.release.plan.settings, active?.settings);
  if (!limit || !isPaid(run.modelOf(request))) return undefined;
  const now = Date.now();
  return checkDailyLimit(limit, dailyCosts.on(dayOf(now)), now);
}

/** Starts the run's new calls and sets its timers. `onInput` is called when the run has a new input. */
export function dispatchRequests(
  run: LiveRun,
  active: ActiveDeployment | undefined,
  rateLimiter: RateLimiter,
  dailyCosts: DailyCostTable,
  onInput: (run: LiveRun) => void,
  watchers: RunWatchers,
): void {
  for (const openRequest of run.unsent.splice(0)) {
    const { request, stop: freeSlot } = openRequest;
    const site = { target: run.target, step: request.site.address };
    const answer = (outcome: Outcome): void => {
      openRequest.dequeue = undefined;
      freeSlot?.();
      const finalOutcome = openRequest.deaths > 0 ? asRepeatedAfterCrash(outcome) : outcome;
      run.inputs.push({ to: openRequest, outcome: finalOutcome, due: openRequest.due ?? Date.now() });
      onInput(run);
    };
    const refusal = isCall(openRequest)
      ? activePolicyFailure(active, run, openRequest)
      : request.kind === 'model' && dailyLimitFailure(active, run, request, dailyCosts);
    if (refusal) answer(refusal);
    else if (request.kind === 'call') {
      const { tool, attempt, identity } = request;
      // The tool runner restores the secrets, and fails a call that holds only a placeholder for one.
      const { input, references } = run.secrets.scrubber.inputWithReferences(request.input);
      const isolated = needsOwnProcess({ tool, deaths: openRequest.deaths, wasSetAside: run.wasSetAside(request) });
      const { abort, dequeue } = run.release.runners.tools.call(
        { tool, input, references, attempt, identity, vars: run.vars, run: run.metadata, site, isolated },
        answer,
      );
      openRequest.dequeue = dequeue;
      openRequest.stop = () => {
        abort();
        freeSlot?.();
      };
    } else if (request.kind === 'model') {
      openRequest.stop = run.release.runners.models.send(
        run.modelOf(request),
        request.modelRequest,
        { vars: run.vars, run: run.metadata, site },
        answer,
        request.isSpoken ? (text) => watchers.addToDraft(openRequest, text) : undefined,
      ).abort;
    } else if (request.kind === 'timer') setTimer(openRequest, request.purpose === 'pause' ? 0 : request.due, answer);
    else rateLimiter.enqueue(run, openRequest as LiveRequest<RequestOf<'rate'>>);
  }
}

/**
 * Node's timers have a maximum length and may fire slightly early, so this sets a new one until the time has come. If
 * the clock is set back meanwhile, the timer still fires once its duration has really passed.
 */
function setTimer(openRequest: LiveRequest, due: number, answer: (outcome: Outcome) => void): void {
  const latest = performance.now() + (due - Date.now()) + CLOCK_TOLERANCE;
  const left = (): number => Math.min(due - Date.now(), latest - performance.now());
  const wait = (): void => {
    const timer = setTimeout(fire, Math.max(0, Math.min(left(), MAX_TIMER_MS)));
    openRequest.stop = () => clearTimeout(timer);
  };
  const fire = (): void => (left() <= 0 ? answer({ value: null }) : wait());
  wait();
}
