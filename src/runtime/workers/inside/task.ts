import { createHook, executionAsyncResource } from 'node:async_hooks';
import type { LogEntry } from '../../calls/context.ts';
import { RUNNING, type WorkRequest } from '../protocol.ts';

/** One request, as the worker sees it. */
export class WorkerTask {
  readonly id: number;
  readonly source: Omit<LogEntry, 'text'>;
  readonly timeout: number;
  private controller: AbortController | undefined;

  constructor(request: WorkRequest) {
    this.id = request.id;
    this.source = { run: request.run, tool: request.tool, site: request.site };
    this.timeout = request.timeout;
  }

  /** The signal is created on demand, because that costs as much as the rest of a call. */
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  abort(timedOut: boolean): void {
    this.controller ??= new AbortController();
    const [message, name] = timedOut ? ['timed out', 'TimeoutError'] : ['was cancelled', 'AbortError'];
    this.controller.abort(new DOMException(`The call ${message}.`, name));
  }
}

export interface TaskTracker {
  /** Runs `action`, and attributes it and all of its asynchronous callbacks to the task. */
  enter(task: WorkerTask, action: () => unknown): void;
  current(): WorkerTask | undefined;
}

const TASK = Symbol('task');
type Resource = { [TASK]?: WorkerTask };

/**
 * Follows each task through its callbacks and promises, and keeps the running one's id in shared memory. That is how
 * the engine knows which call was running when the thread hangs, exits or runs out of memory. `AsyncLocalStorage`
 * could not tell it that.
 */
export function trackTasks(sharedState: Int32Array): TaskTracker {
  const resource = executionAsyncResource as () => Resource;
  createHook({
    init(_id, _type, _trigger, created: Resource): void {
      created[TASK] = resource()[TASK];
    },
    before(): void {
      sharedState[RUNNING] = resource()[TASK]?.id ?? 0;
    },
  }).enable();
  return {
    enter(task, action): void {
      const outer = resource();
      outer[TASK] = task;
      sharedState[RUNNING] = task.id;
      action();
      outer[TASK] = undefined;
      sharedState[RUNNING] = 0;
    },
    current: () => resource()[TASK],
  };
}
