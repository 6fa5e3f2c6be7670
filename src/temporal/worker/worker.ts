import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readTraceSettings } from '../../runtime/observe/traces/settings.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { TASK_QUEUE } from '../protocol.ts';
import { reconcileSchedules } from '../schedules/reconcile.ts';
import { loadSdk, resolveSdkPath, type SdkLog } from '../sdk.ts';
import { createActivities, HEARTBEAT_THROTTLE } from './activities.ts';
import { callActivity } from './call-activity.ts';
import { WorkerInterpreter } from './interpreter.ts';
import { WorkerTracer } from './tracer.ts';

export interface WorkerOptions {
  /** How many calls the worker makes at a time. */
  concurrency: number;
  /** How many milliseconds calls get to finish when the worker stops. */
  grace: number;
  log(text: string): void;
}

export interface RunningWorker {
  /** Resolves when the worker has stopped, and rejects if it fails. */
  stopped: Promise<void>;
  stop(): Promise<void>;
}

const WORKFLOW_BUNDLE = './temporal-workflows.js';
const CLEANUP_INTERVAL = 60_000;

/** Starts a Temporal worker, which executes the runs of every release in the namespace. */
export async function startWorker(
  cluster: Cluster,
  { concurrency, grace, log }: WorkerOptions,
): Promise<RunningWorker> {
  const { DefaultLogger, NativeConnection, Runtime, Worker } = loadSdk('worker');
  const logger = new DefaultLogger('WARN', (entry) => logSdkEntry(entry, log));
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  const tracing = readTraceSettings(log);
  const tracer = tracing && new WorkerTracer(tracing, log);
  const interpreter = new WorkerInterpreter(cluster, tracer);
  const stopController = new AbortController();
  const connection = await NativeConnection.connect(cluster.connection.settings);
  const workflowsPath = fileURLToPath(new URL(WORKFLOW_BUNDLE, import.meta.url));
  const worker = await Worker.create({
    connection,
    namespace: cluster.connection.namespace,
    taskQueue: TASK_QUEUE,
    workflowsPath,
    bundlerOptions: {
      preloadModules: [workflowsPath],
      webpackConfigHook(config) {
        // The workflows must use the same copy of the package as the worker, wherever Tenon is installed.
        config.resolve.alias['@temporalio/workflow'] = join(resolveSdkPath('workflow'), '../..');
        return config;
      },
    },
    activities: {
      ...createActivities(cluster, interpreter, log),
      default: callActivity(cluster, interpreter, stopController.signal),
    },
    maxConcurrentActivityTaskExecutions: concurrency,
    maxHeartbeatThrottleInterval: HEARTBEAT_THROTTLE,
    shutdownGraceTime: Math.max(1, grace),
    stickyQueueScheduleToStartTimeout: '5 seconds',
  });
  // A deploy may have been interrupted before it had updated the schedules.
  const cleanUp = (): Promise<unknown> => Promise.all([cluster.releases.unload(), reconcileSchedules(cluster)]);
  const cleanupTimer = setInterval(() => cleanUp().catch((error) => log(error.message)), CLEANUP_INTERVAL);
  const stopped = worker.run().finally(async () => {
    clearInterval(cleanupTimer);
    await Promise.all([connection.close(), tracer?.close()]);
  });
  return {
    stopped,
    stop() {
      stopController.abort();
      if (worker.getState() === 'RUNNING') worker.shutdown();
      return stopped;
    },
  };
}

/**
 * Logs a warning from the SDK. Failures of tools and runs are skipped: they are in the timeline, and their messages may
 * be sensitive.
 */
function logSdkEntry({ message, meta = {} }: SdkLog, log: WorkerOptions['log']): void {
  if (message === 'Workflow failed' || meta.error?.nonRetryable || meta.error?.name === 'CancelledFailure') return;
  log([meta.workflowId, message, meta.error?.message].filter(Boolean).join(': '));
}
