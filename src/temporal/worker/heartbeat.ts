import { loadSdk } from '../sdk.ts';

/** An activity learns that it is no longer wanted only from the reply to a heartbeat. */
export const HEARTBEAT_INTERVAL = 1_000;
/** Each heartbeat is a write in Temporal, so after the first only one in so many is sent. */
const TICKS_PER_HEARTBEAT = 4;

/** Tells Temporal, for as long as an activity's work takes, that its worker is there. Later attempts get `details`. */
export function withHeartbeat<T>(work: () => Promise<T>, details?: unknown): Promise<T> {
  const context = loadSdk('activity').Context.current();
  let beats = 0;
  const pulse = setInterval(
    () => beats++ % TICKS_PER_HEARTBEAT === 0 && context.heartbeat(details),
    HEARTBEAT_INTERVAL,
  );
  return work().finally(() => clearInterval(pulse));
}
