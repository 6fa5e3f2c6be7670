import type { Tool } from '../../plan/definition.ts';
import { FairQueue } from './slots.ts';

/**
 * Any call that was in flight when its process died may be the cause. The more often that happens to a call, the more
 * carefully it is repeated: a handler gets a process of its own, then any call waits until it is the only suspect at
 * work, and then it is set aside for a person.
 */
export const CRASH_THRESHOLDS = { isolated: 2, alone: 3, setAside: 4 };
const MAX_PROCESSES = 32;

export interface QueuedCall {
  tool: Tool;
  run: string;
  /** How often its process has died while it was in flight. */
  deaths: number;
  /** It was set aside, and a person has asked for it again. */
  wasSetAside: boolean;
}

export function needsOwnProcess({ tool, deaths, wasSetAside }: Omit<QueuedCall, 'run'>): boolean {
  return (wasSetAside || deaths >= CRASH_THRESHOLDS.isolated) && tool.implementation.via === 'handler';
}

/** The calls that must wait their turn: those that start a process, and those that are repeated one at a time. */
export class CallSlots<T> {
  readonly #processes = new FairQueue<T>(MAX_PROCESSES);
  readonly #suspects = new FairQueue<T>(1);

  /** Gives the way to leave, or undefined for a call that can begin at once. */
  join(call: T, candidate: QueuedCall): (() => void) | undefined {
    const { tool, run, deaths } = candidate;
    if (deaths >= CRASH_THRESHOLDS.alone) return this.#suspects.join(call, '', run);
    const startsProcess = tool.implementation.via === 'command' || needsOwnProcess(candidate);
    return startsProcess ? this.#processes.join(call, tool.name, run) : undefined;
  }

  next(): T | undefined {
    return this.#processes.next() ?? this.#suspects.next();
  }
}
