// The two ways to stop the driver: letting its runs continue until they end or wait, or halting them.
import { setTimeout as sleep } from 'node:timers/promises';
import { isRepeatable } from '../../../plan/definition.ts';
import type {} from '../../core/run-instance.ts';
import type { Store } from '../store/store.ts';
import { dequeueCall, isCall, type OpenCall } from './call-queue.ts';
import { type Driver, POLL_INTERVAL } from './driver.ts';
import { untilEndedOrWaiting } from './follow.ts';
import type { LiveRequest, LiveRun, PendingInput } from './live-run.ts';

/** Resolves once every run in this process has ended or waits, including the runs whose waits they answer. */
export async function drainRuns(store: Store, driver: Driver): Promise<void> {
  const isBusy = (run: LiveRun): boolean => run.phase !== 'idle' || store.runs.get(run.seq).status === 'running';
  for (;;) {
    const busy = [...driver.live.values()].filter(isBusy).map((run) => untilEndedOrWaiting(run));
    const loading = driver.loader.runs.map((seq) => driver.loader.untilLoaded(seq));
    if (busy.length + loading.length === 0) return;
    await Promise.all([...busy, ...loading]);
  }
}

/**
 * Starts nothing more, and waits up to `grace` for the calls that cannot be repeated. Their results are left in the
 * store for the next owner. Feeding them to the interpreter would open new calls, which would then count as
 * interrupted.
 */
export async function haltDriver(store: Store, driver: Driver, grace: number): Promise<void> {
  driver.isHalted = true;
  driver.loader.dropAll();
  const runs = [...driver.live.values()];
  const calls = runs.flatMap((run) => [...run.workRequests.values()].filter(isCall));
  const unstarted = new Set<LiveRequest>(calls.filter(dequeueCall));
  const results = (): PendingInput[] => runs.flatMap((run) => run.inputs.filter(({ to }) => to && isCall(to)));
  const inFlight = (): OpenCall[] => {
    const answered = new Set(results().map(({ to }) => to));
    return calls.filter((call) => call.stop && !unstarted.has(call) && !answered.has(call));
  };
  const hasUnrepeatableCall = (): boolean => inFlight().some(({ request }) => !isRepeatable(request.tool));
  for (const deadline = performance.now() + grace; performance.now() < deadline && hasUnrepeatableCall(); ) {
    await sleep(POLL_INTERVAL);
  }
  // A clean stop must not count as another crash against a call that has been interrupted before.
  const queued = [...unstarted, ...inFlight().filter(({ deaths }) => deaths > 0)];
  const answers = results();
  driver.dropAll();
  if (queued.length + answers.length === 0) return;
  store.transaction(() => {
    if (store.lease.status() === 'lost') return;
    for (const call of queued) store.waits.putCall(call, 'queued', call.deaths);
    for (const { to, outcome } of answers) store.waits.putAnswered(to as LiveRequest, 'call', outcome);
  });
  store.sync();
}
