import type { Tool } from '../../plan/definition.ts';
import type { CallCallback } from '../calls/context.ts';
import type { WorkRequest } from './protocol.ts';
import type { WorkerThread } from './thread.ts';

/** A call on its way through the workers. It outlives a worker that is lost. */
export interface WorkerJob {
  tool: Tool;
  /** Its `id` is given by the thread that sends it. */
  request: WorkRequest;
  done: CallCallback;
  thread?: WorkerThread;
  /** When its time is up, by `performance.now`. Set when it is sent. */
  due: number;
  timer?: NodeJS.Timeout;
  /** How often its worker ended with no call to blame. */
  losses: number;
  /** It had begun in a worker that was lost. */
  isRepeat?: boolean;
}
