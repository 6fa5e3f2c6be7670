import type { Client, ConnectionOptions, WorkflowExecutionDescription, WorkflowStartOptions } from '@temporalio/client';
import { UserError } from '../../plan/user-error.ts';
import { COORDINATOR_UPDATE, type CoordinatorAddress, TASK_QUEUE } from '../protocol.ts';
import { loadSdk } from '../sdk.ts';
import { connect } from './connect.ts';

/** How long a request waits for a worker. */
const WORKER_TIMEOUT = 30_000;
const GRPC = { cancelled: 1, deadlineExceeded: 4, failedPrecondition: 9 };

/** The connection to one namespace. */
export class NamespaceConnection {
  constructor(
    readonly client: Client,
    readonly namespace: string,
    readonly settings: ConnectionOptions,
  ) {}

  static async open(address: string): Promise<NamespaceConnection> {
    const { connection, namespace, settings } = await connect(address);
    return new NamespaceConnection(new (loadSdk('client').Client)({ connection, namespace }), namespace, settings);
  }

  describe(id: string): Promise<WorkflowExecutionDescription | undefined> {
    return unlessMissing(this.client.workflow.getHandle(id).describe());
  }

  /** Says whether it was the first with that id. */
  async startOnce(type: string, options: Omit<WorkflowStartOptions, 'taskQueue'>): Promise<boolean> {
    try {
      await this.client.workflow.start(type, {
        ...options,
        taskQueue: TASK_QUEUE,
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
      });
      return true;
    } catch (error) {
      if (error instanceof loadSdk('client').WorkflowExecutionAlreadyStartedError) return false;
      throw error;
    }
  }

  ask<Reply>({ type, id }: CoordinatorAddress, message: unknown): Promise<Reply> {
    const options = { workflowId: id, taskQueue: TASK_QUEUE, workflowIdConflictPolicy: 'USE_EXISTING' } as const;
    const startWorkflowOperation = new (loadSdk('client').WithStartWorkflowOperation)(type, options);
    return this.fromWorker(() =>
      this.client.workflow.executeUpdateWithStart(COORDINATOR_UPDATE, { args: [message], startWorkflowOperation }),
    ) as Promise<Reply>;
  }

  /** For a request that only a worker can answer. */
  async fromWorker<T>(request: () => Promise<T>): Promise<T> {
    try {
      return await this.client.withDeadline(Date.now() + WORKER_TIMEOUT, request);
    } catch (error) {
      const { code } = ((error as Error).cause ?? {}) as { code?: number };
      if (![GRPC.cancelled, GRPC.deadlineExceeded, GRPC.failedPrecondition].includes(code as number)) throw error;
      throw new UserError(
        'No worker has answered. Start `tenon worker`. A change may still take effect when one does.',
      );
    }
  }

  /** Temporal remembers a worker for some minutes after it has gone. */
  async hasWorker(): Promise<boolean> {
    const request = { namespace: this.namespace, taskQueue: { name: TASK_QUEUE } };
    return (await this.client.workflowService.describeTaskQueue(request)).pollers.length > 0;
  }
}

export function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) => {
    if (error instanceof loadSdk('client').WorkflowNotFoundError) return undefined;
    throw error;
  });
}
