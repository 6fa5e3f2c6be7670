// The entry of the code that runs in Temporal's sandbox. It knows nothing of plans or steps, so one bundle serves every
// release. It is loaded once for all workflows, so no module may keep state.
import { condition, continueAsNew, sleep, workflowInfo } from '@temporalio/workflow';
import { SCHEDULE_RETRY_DELAY } from '../../plan/trigger.ts';
import {
  BLOB_WORKFLOW,
  type CoordinatorAddress,
  CRON_WORKFLOW,
  type CronWorkflowInput,
  type RunWorkflowInput,
} from '../protocol.ts';
import { localActivities } from './activities.ts';
import { type Coordinator, runCoordinator } from './coordinator.ts';
import { conversationCoordinator } from './coordinators/conversation.ts';
import { costCoordinator } from './coordinators/cost.ts';
import { eventCoordinator } from './coordinators/events.ts';
import { lockCoordinator } from './coordinators/locks.ts';
import { rateCoordinator } from './coordinators/rate.ts';
import { RunWorkflow } from './run.ts';

// Temporal captures a stack trace for every promise, which costs a third of a worker's time. None of them would show a
// step.
Error.stackTraceLimit = 0;

const COORDINATORS: Record<CoordinatorAddress['type'], Coordinator<unknown, never>> = {
  'tenon:locks': lockCoordinator,
  'tenon:rate': rateCoordinator,
  'tenon:events': eventCoordinator,
  'tenon:cost': costCoordinator,
  'tenon:conversation': conversationCoordinator,
};

const SCHEDULED = { name: 'TemporalScheduledStartTime', type: 'DATETIME' } as const;

/** Temporal calls this for every workflow type. A run's type is the kind and name of its definition. */
export default function workflow(argument: unknown): Promise<unknown> {
  const type = workflowInfo().workflowType;
  if (type === BLOB_WORKFLOW) return condition(() => false);
  if (type === CRON_WORKFLOW) return cronWorkflow(argument as CronWorkflowInput);
  if (Object.hasOwn(COORDINATORS, type))
    return runCoordinator(COORDINATORS[type as CoordinatorAddress['type']], argument);
  return new RunWorkflow(argument as RunWorkflowInput).main();
}

/**
 * The workflow that a schedule starts. It cannot be the run itself, whose release and input are known only when the
 * trigger fires.
 */
export async function cronWorkflow({ cron, time }: CronWorkflowInput): Promise<void> {
  const scheduledTime = time ?? (workflowInfo().typedSearchAttributes.get(SCHEDULED) as Date).getTime();
  if (await localActivities['tenon:fire'](cron, scheduledTime)) return;
  await sleep(SCHEDULE_RETRY_DELAY);
  await continueAsNew({ cron, time: scheduledTime } satisfies CronWorkflowInput);
}
