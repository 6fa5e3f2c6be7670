import type { Caller, Done, PreparedCall, Sent, ToolContext } from '../call.ts';
import { withinLimit } from '../failure.ts';
import type { HandlerRequest } from '../protocol.ts';
import { callIsolated } from './isolated.ts';
import type { Job } from './job.ts';
import { Thread } from './thread.ts';

/** One takes new calls. The others are in trouble, and only finish what they have begun. */
const MOST_THREADS = 5;

/** Runs a release's handlers in a worker thread, and replaces the thread when it is lost or in trouble. */
export class HandlerCaller implements Caller {
  private readonly surroundings: ToolContext;
  private readonly threads = new Set<Thread>();
  private current: Thread | undefined;

  constructor(surroundings: ToolContext) {
    this.surroundings = surroundings;
  }

  call({ tool, input, run, site, attempt, idempotencyKey, secrets, isolated }: PreparedCall, done: Done): Sent {
    const request: HandlerRequest = {
      kind: 'handler',
      id: 0,
      path: (tool.implementation as { path: string }).path,
      input: withinLimit(`The input of ${tool.name}`, JSON.stringify(input), this.surroundings.limits.valueBytes),
      tool: tool.name,
      run: run.id,
      site,
      attempt,
      key: idempotencyKey,
      timeout: tool.timeout,
    };
    if (tool.secrets.length > 0) request.secrets = secrets;
    if (tool.files.length > 0) request.files = tool.files;
    const job: Job = { tool, request, done, due: 0, losses: 0 };
    if (isolated) return callIsolated(job, this.surroundings);
    this.warm().add(job);
    return {
      abort: () => job.thread?.abandon(job, false),
      isQueued: () => !job.isRepeat && job.thread?.isUnbegun(job) === true,
      recall: () => !job.isRepeat && job.thread?.takeBack(job) === true,
    };
  }

  warm(): Thread {
    if (this.current?.takesJobs) return this.current;
    const thread: Thread = new Thread(this.surroundings, {
      mayRetire: () => this.threads.size < MOST_THREADS,
      resubmit: (job) => this.warm().add(job),
      ended: () => this.threads.delete(thread),
    });
    this.threads.add(thread);
    this.current = thread;
    return thread;
  }

  async close(): Promise<void> {
    await Promise.all([...this.threads].map((thread) => thread.close()));
  }
}
