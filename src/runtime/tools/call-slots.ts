import type { Tool, ToolKind } from '../../plan/definition.ts';

/**
 * Any call that was in flight when its process crashed may have caused the crash, so the more crashes a call has seen,
 * the more carefully it is repeated. After two, a handler gets a process of its own. After three, only one such call
 * runs at a time. After four, the call is set aside until a person decides what to do.
 */
export const CRASH_THRESHOLDS = { isolated: 2, alone: 3, setAside: 4 };
const MAX_PROCESSES = 32;
/** Whether each call of this kind of tool starts a process. */
const STARTS_PROCESS: Record<ToolKind, boolean> = { handler: false, command: true, http: false, mcp: false };

export interface QueuedCall {
  tool: Tool;
  run: string;
  /** How many times the process has crashed while this call was in flight. */
  deaths: number;
  /** The call was set aside, and a person has asked to repeat it. */
  wasSetAside: boolean;
}

export function needsOwnProcess({ tool, deaths, wasSetAside }: Omit<QueuedCall, 'run'>): boolean {
  return (wasSetAside || deaths >= CRASH_THRESHOLDS.isolated) && tool.implementation.via === 'handler';
}

/** Queues the calls that are limited in number: those that start a process, and those suspected of causing crashes. */
export class CallSlots<T> {
  readonly #processes = new FairQueue<T>(MAX_PROCESSES);
  readonly #suspects = new FairQueue<T>(1);

  /** Queues a call and returns the function that frees its place. Returns undefined if the call can start at once. */
  join(call: T, candidate: QueuedCall): (() => void) | undefined {
    const { tool, run, deaths } = candidate;
    if (deaths >= CRASH_THRESHOLDS.alone) return this.#suspects.join(call, '', run);
    const startsProcess = STARTS_PROCESS[tool.implementation.via] || needsOwnProcess(candidate);
    return startsProcess ? this.#processes.join(call, tool.name, run) : undefined;
  }

  next(): T | undefined {
    return this.#processes.next() ?? this.#suspects.next();
  }
}

interface ToolQueue<T> {
  runningCount: number;
  /** The waiting calls, by run. The first run in the map goes next. */
  waiting: Map<string, Set<T>>;
}

/**
 * Limits how many calls run at once. Free slots go to the tools in turn, and within one tool to its runs in turn.
 * A tool may always run one call, so long calls of other tools never hold it up.
 */
class FairQueue<T> {
  readonly #max: number;
  readonly #tools = new Map<string, ToolQueue<T>>();
  #runningCount = 0;

  constructor(max: number) {
    this.#max = max;
  }

  /** Returns a function that removes the call from the queue, or frees its slot. Calling that twice does no harm. */
  join(call: T, tool: string, run: string): () => void {
    const queue = this.#tools.get(tool) ?? { runningCount: 0, waiting: new Map<string, Set<T>>() };
    const calls = queue.waiting.get(run) ?? new Set<T>();
    this.#tools.set(tool, queue);
    queue.waiting.set(run, calls.add(call));
    let hasLeft = false;
    return () => {
      if (hasLeft) return;
      hasLeft = true;
      if (!calls.delete(call)) this.#count(queue, -1);
      else if (calls.size === 0) queue.waiting.delete(run);
      if (queue.runningCount === 0 && queue.waiting.size === 0) this.#tools.delete(tool);
    };
  }

  /** Gives a slot to the next call and returns it, if a call is waiting and a slot is free. */
  next(): T | undefined {
    let leastBusy: ToolQueue<T> | undefined;
    for (const queue of this.#tools.values()) {
      if (queue.waiting.size > 0 && queue.runningCount < (leastBusy?.runningCount ?? Number.POSITIVE_INFINITY))
        leastBusy = queue;
    }
    if (!leastBusy || (leastBusy.runningCount > 0 && this.#runningCount >= this.#max)) return undefined;
    const [run, calls] = leastBusy.waiting.entries().next().value as [string, Set<T>];
    const call = calls.values().next().value as T;
    calls.delete(call);
    leastBusy.waiting.delete(run);
    if (calls.size > 0) leastBusy.waiting.set(run, calls);
    this.#count(leastBusy, 1);
    return call;
  }

  #count(queue: ToolQueue<T>, change: number): void {
    queue.runningCount += change;
    this.#runningCount += change;
  }
}
