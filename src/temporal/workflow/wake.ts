import { continueAsNew, sleep, workflowInfo } from '@temporalio/workflow';
import { SCHEDULE_RETRY_DELAY } from '../../plan/trigger.ts';
import type { CronWorkflowInput } from '../protocol.ts';
import { localActivities } from './activities.ts';

const SCHEDULED = { name: 'TemporalScheduledStartTime', type: 'DATETIME' } as const;

/** What a schedule starts. It cannot be the run itself, whose release and input are known only when it fires. */
export async function cronWorkflow({ cron, time }: CronWorkflowInput): Promise<void> {
  const wokenFor = time ?? (workflowInfo().typedSearchAttributes.get(SCHEDULED) as Date).getTime();
  if (await localActivities['tenon:fire'](cron, wokenFor)) return;
  await sleep(SCHEDULE_RETRY_DELAY);
  await continueAsNew({ cron, time: wokenFor } satisfies CronWorkflowInput);
}
