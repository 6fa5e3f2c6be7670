// All that runs in Temporal's sandbox. It knows no plan and no step, so one bundle serves every release.
// It is loaded once for all workflows, so no module may keep state.
import { condition, workflowInfo } from '@temporalio/workflow';
import {
  BLOB_WORKFLOW,
  type CoordinatorAddress,
  CRON_WORKFLOW,
  type CronWorkflowInput,
  type RunWorkflowInput,
} from '../protocol.ts';
import { type Coordinator, runCoordinator } from './coordinator.ts';
import { eventCoordinator } from './coordinators/events.ts';
import { lockCoordinator } from './coordinators/locks.ts';
import { rateCoordinator } from './coordinators/rate.ts';
import { RunWorkflow } from './run.ts';
import { cronWorkflow } from './wake.ts';

// Temporal takes a stack trace of every promise, which was a third of a worker's time. None would show a step.
Error.stackTraceLimit = 0;

const COORDINATORS: Record<CoordinatorAddress['type'], Coordinator<unknown, never>> = {
  'tenon:locks': lockCoordinator,
  'tenon:rate': rateCoordinator,
  'tenon:events': eventCoordinator,
};

/** Temporal calls it for every type. A run's type names its definition. */
export default function workflow(argument: unknown): Promise<unknown> {
  const type = workflowInfo().workflowType;
  if (type === BLOB_WORKFLOW) return condition(() => false);
  if (type === CRON_WORKFLOW) return cronWorkflow(argument as CronWorkflowInput);
  if (Object.hasOwn(COORDINATORS, type))
    return runCoordinator(COORDINATORS[type as CoordinatorAddress['type']], argument);
  return new RunWorkflow(argument as RunWorkflowInput).main();
}
