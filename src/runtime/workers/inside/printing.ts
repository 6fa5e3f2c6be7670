import { StringDecoder } from 'node:string_decoder';
import type { MessageBatcher } from './outbox.ts';
import type { TaskTracker, WorkerTask } from './task.ts';

export type Print = (text: string, task: WorkerTask | undefined) => void;

/** What one call may print. Without a bound, a loop that prints would fill the engine's memory. */
const MOST_CHARACTERS = 2 ** 20;
const LEAST_COST = 100;

/** Sends all that is written to `console`, `process.stdout` and `process.stderr` to the engine's log. */
export function capturePrinting(outbox: MessageBatcher, tracker: TaskTracker): Print {
  const spent = new WeakMap<object, number>();
  const print: Print = (text, task) => {
    const before = spent.get(task ?? tracker) ?? 0;
    if (before > MOST_CHARACTERS) return;
    const after = before + Math.max(text.length, LEAST_COST);
    spent.set(task ?? tracker, after);
    const shown = after > MOST_CHARACTERS ? 'It prints too much; the rest is left out.' : text;
    outbox.add({ kind: 'log', entry: { ...task?.source, text: shown } });
    // At once, since the last words before a handler spins are the most useful.
    outbox.send();
  };
  for (const stream of [process.stdout, process.stderr]) {
    const decoder = new StringDecoder();
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      print(decoder.write(chunk), tracker.current());
      const callback = rest.at(-1);
      if (typeof callback === 'function') process.nextTick(callback);
      return true;
    };
  }
  return print;
}
