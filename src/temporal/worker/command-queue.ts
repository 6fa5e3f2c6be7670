import { NOT_STARTED } from '../../engine/outcome.ts';
import { jsonByteLength } from '../payload.ts';
import type { AdvanceResponse, ReplayCursor, WorkflowCommand } from '../protocol.ts';
import { callCommand, commandsToOpen } from '../replay/commands.ts';
import type { RunReplay } from '../replay/run-replay.ts';

/** The size limit for the commands in one response, unless the first is larger by itself. */
const MAX_BATCH_BYTES = 500_000;

type QueuePosition = Pick<ReplayCursor, 'taken' | 'called'>;
/** The commands for one response. `orders` is their name in stored histories. */
type CommandBatch = Pick<AdvanceResponse, 'orders' | 'bytes' | 'more' | 'moreCalls' | 'stopped'>;

/**
 * The commands that one execution of a run's workflow has yet to receive. A replay produces the same commands again.
 */
export class CommandQueue {
  position: QueuePosition = { taken: 0, called: 0 };
  readonly #replay: RunReplay;
  #commands: WorkflowCommand[];

  /**
   * A new execution has no calls and no timers, so the timers are set again. The coordinators still have their
   * requests.
   */
  constructor(replay: RunReplay) {
    const { instance, listeners } = replay;
    this.#replay = replay;
    const timers = [...instance.workRequests.values()].filter(({ request }) => request.kind === 'timer');
    this.#commands = timers.flatMap((openRequest) => commandsToOpen(instance, openRequest));
    listeners.onCommands = (make) => void this.#commands.push(...make());
  }

  skipTo({ taken, called }: QueuePosition): void {
    this.#commands = this.#commands.slice(taken);
    this.position = { taken, called };
  }

  /** Removes the commands for the next response. With `mayExceedLimit`, the first may be larger than the limit. */
  take(wantsCalls: boolean, mayExceedLimit: boolean): CommandBatch {
    const { instance } = this.#replay;
    const batch: CommandBatch = { orders: [], bytes: 0, more: false, moreCalls: false };
    const add = (command: WorkflowCommand): boolean => {
      const bytes = batch.bytes + (command.do === 'call' ? command.bytes : jsonByteLength(command));
      if (bytes > MAX_BATCH_BYTES && !(mayExceedLimit && batch.bytes === 0)) return false;
      batch.orders.push(command);
      batch.bytes = bytes;
      return true;
    };
    batch.more = !this.#commands.every(add);
    this.position.taken += this.#commands.splice(0, batch.orders.length).length;
    instance.stoppingCalls = instance.stoppingCalls.filter((openRequest) => instance.isOpen(openRequest));
    const stopped = new Set(instance.stoppingCalls.map(({ ordinal }) => ordinal));
    const calls = [...stopped].filter((ordinal) => ordinal <= this.position.called);
    if (calls.length > 0) batch.stopped = { calls, isCancelled: instance.isCancelled };
    for (const { request, ordinal } of instance.workRequests.values()) {
      if (ordinal <= this.position.called || (request.kind !== 'call' && request.kind !== 'model')) continue;
      const command = (): WorkflowCommand =>
        stopped.has(ordinal)
          ? { do: 'answer', ordinal, outcome: NOT_STARTED }
          : callCommand(instance, request, ordinal);
      batch.moreCalls = !wantsCalls || batch.more || !add(command());
      if (batch.moreCalls) break;
      this.position.called = ordinal;
    }
    return batch;
  }
}
