// The proxies through which workflows call Tenon's own activities.
import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { Activities } from '../protocol.ts';

const retry = { maximumInterval: '1 minute' } as const;

/**
 * Local activities run in the same process, and their arguments stay out of the history. They may run again with other
 * arguments.
 */
export const localActivities = proxyLocalActivities<
  Pick<Activities, 'tenon:advance' | 'tenon:shelve' | 'tenon:fire' | 'tenon:ended'>
>({
  startToCloseTimeout: '10 minutes',
  retry,
});

/** These are regular activities, so that they send and store only what the history has recorded. */
export const signalActivities = proxyActivities<Pick<Activities, 'tenon:send' | 'tenon:page'>>({
  startToCloseTimeout: '20 seconds',
  retry,
});

export const longActivities = proxyActivities<Pick<Activities, 'tenon:clear'>>({
  startToCloseTimeout: '1 day',
  heartbeatTimeout: '30 seconds',
  retry,
});
