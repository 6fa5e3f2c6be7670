interface ToolQueue<T> {
  running: number;
  /** What waits, by run. The first run is next. */
  waiting: Map<string, Set<T>>;
}

/**
 * Bounds how many calls run at once. Tools take turns at the free slots, and so do the runs that wait for one tool.
 * A tool may always run one call, so long calls of other tools never hold it up.
 */
export class FairQueue<T> {
  readonly #most: number;
  readonly #tools = new Map<string, ToolQueue<T>>();
  #running = 0;

  constructor(most: number) {
    this.#most = most;
  }

  /** Gives the way to leave the queue, or to free the slot. It may be used more than once. */
  join(call: T, tool: string, run: string): () => void {
    const turns = this.#tools.get(tool) ?? { running: 0, waiting: new Map<string, Set<T>>() };
    const calls = turns.waiting.get(run) ?? new Set<T>();
    this.#tools.set(tool, turns);
    turns.waiting.set(run, calls.add(call));
    let hasLeft = false;
    return () => {
      if (hasLeft) return;
      hasLeft = true;
      if (!calls.delete(call)) this.#count(turns, -1);
      else if (calls.size === 0) turns.waiting.delete(run);
      if (turns.running === 0 && turns.waiting.size === 0) this.#tools.delete(tool);
    };
  }

  /** Gives a slot to the call whose turn it is, if there is one. */
  next(): T | undefined {
    let least: ToolQueue<T> | undefined;
    for (const turns of this.#tools.values()) {
      if (turns.waiting.size > 0 && turns.running < (least?.running ?? Number.POSITIVE_INFINITY)) least = turns;
    }
    if (!least || (least.running > 0 && this.#running >= this.#most)) return undefined;
    const [run, calls] = least.waiting.entries().next().value as [string, Set<T>];
    const call = calls.values().next().value as T;
    calls.delete(call);
    least.waiting.delete(run);
    if (calls.size > 0) least.waiting.set(run, calls);
    this.#count(least, 1);
    return call;
  }

  #count(turns: ToolQueue<T>, change: number): void {
    turns.running += change;
    this.#running += change;
  }
}
