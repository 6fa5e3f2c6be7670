// Connects to a Temporal namespace, and explains why a connection fails.
import type {
  Client,
  Connection,
  ConnectionOptions,
  WorkflowExecutionDescription,
  WorkflowStartOptions,
} from '@temporalio/client';
import { UserError } from '../../plan/user-error.ts';
import { COORDINATOR_SIGNAL, COORDINATOR_UPDATE, type CoordinatorAddress, TASK_QUEUE } from '../protocol.ts';
import { loadSdk } from '../sdk.ts';

/** How long a request waits for a worker. */
const WORKER_TIMEOUT = 30_000;
const GRPC = {
  cancelled: 1,
  deadlineExceeded: 4,
  notFound: 5,
  permissionDenied: 7,
  failedPrecondition: 9,
  unauthenticated: 16,
};

const PROBE_TIMEOUT = 10_000;
/** The probe gets a socket of its own, because a shared one that has failed already reports no cause. */
const OWN_SOCKET = { 'grpc.use_local_subchannel_pool': 1 };

interface ConnectSettings {
  namespace: string;
  settings: ConnectionOptions;
}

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

  /** Starts a workflow unless its id has been used. Returns true if this call started it. */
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

  /** Ends one execution of a workflow, by default the latest, and has Temporal delete it with its history. */
  async erase(workflowId: string, runId?: string): Promise<void> {
    const request = { namespace: this.namespace, workflowExecution: { workflowId, runId } };
    await this.client.workflowService.deleteWorkflowExecution(request).catch((error) => {
      if (error.code !== GRPC.notFound) throw error;
    });
  }

  /** Sends a message to a coordinator, starting its workflow if necessary. This needs no worker. */
  async signalCoordinator({ type, id }: CoordinatorAddress, message: unknown): Promise<void> {
    const options = { workflowId: id, taskQueue: TASK_QUEUE, signal: COORDINATOR_SIGNAL, signalArgs: [message] };
    await this.client.workflow.signalWithStart(type, options);
  }

  /** Sends a request to a coordinator, starting its workflow if necessary, and returns the response. */
  askCoordinator<Reply>({ type, id }: CoordinatorAddress, message: unknown): Promise<Reply> {
    const options = { workflowId: id, taskQueue: TASK_QUEUE, workflowIdConflictPolicy: 'USE_EXISTING' } as const;
    const startWorkflowOperation = new (loadSdk('client').WithStartWorkflowOperation)(type, options);
    return this.withWorkerTimeout(() =>
      this.client.workflow.executeUpdateWithStart(COORDINATOR_UPDATE, { args: [message], startWorkflowOperation }),
    ) as Promise<Reply>;
  }

  /** Makes a request that only a worker can answer, and fails with advice if none does in time. */
  async withWorkerTimeout<T>(request: () => Promise<T>): Promise<T> {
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

/** Connects, and checks that the namespace can be used. */
export async function connect(address: string): Promise<ConnectSettings & { connection: Connection }> {
  if (address.trim() === '') throw new UserError('The address of Temporal is empty. Expected HOST:PORT.');
  const { Connection } = loadSdk('client');
  const { namespace, settings } = settingsFor(address);
  const connection = await Connection.connect(settings).catch(async (error: Error) => {
    throw new UserError(`Cannot reach Temporal at ${address}: ${await whyUnreachable(settings, error)}`);
  });
  await connection.workflowService.describeNamespace({ namespace }).catch(async (error) => {
    await connection.close();
    const reason = error.code === GRPC.notFound ? 'it does not exist. See TEMPORAL_NAMESPACE.' : explain(error);
    throw new UserError(`Cannot use the namespace ${namespace} of Temporal at ${address}: ${reason}`);
  });
  return { connection, namespace, settings };
}

/** The namespace, TLS and API key come from Temporal's own variables and its temporal.toml. */
function settingsFor(address: string): ConnectSettings {
  const { loadClientConnectConfig } = loadSdk('envconfig');
  try {
    const { connectionOptions, namespace = 'default' } = loadClientConnectConfig();
    return { namespace, settings: { ...connectionOptions, address } };
  } catch (error) {
    throw new UserError(`Cannot read Temporal's settings: ${rootCauseMessage(error as Error)}`);
  }
}

/** A failed connect reports only a timeout. One plain request reports the cause, such as an untrusted certificate. */
async function whyUnreachable(settings: ConnectionOptions, error: Error): Promise<string> {
  if (error.cause) return explain(error.cause as Error);
  let probe: Connection | undefined;
  try {
    probe = loadSdk('client').Connection.lazy({ ...settings, interceptors: [], channelArgs: OWN_SOCKET });
    const { workflowService } = probe;
    await probe.withDeadline(Date.now() + PROBE_TIMEOUT, () => workflowService.getSystemInfo({}));
    return error.message;
  } catch (cause) {
    const found = explain(cause as Error);
    return settings.tls || found.includes('ECONNREFUSED') ? found : `${found} If it needs TLS, see TEMPORAL_TLS.`;
  } finally {
    await probe?.close();
  }
}

function explain(error: Error & { code?: number; details?: string }): string {
  const text = (error.details ?? rootCauseMessage(error)).replace(
    /^No connection established\. Last error: (Error: )?|[\s.:]*(Resolution note:.*)?$/gs,
    '',
  );
  const isRefused = error.code === GRPC.unauthenticated || error.code === GRPC.permissionDenied;
  return isRefused ? `${text}. See TEMPORAL_API_KEY.` : `${text}.`;
}

export function rootCauseMessage(error: Error): string {
  return error.cause instanceof Error ? rootCauseMessage(error.cause) : error.message;
}
