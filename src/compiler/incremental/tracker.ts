// Incremental compilation. The compiler's work is split into tasks, such as "lower this definition" or "check its
// types". Whatever a task reads through another task is recorded as a dependency, so no rule declares what it depends
// on. The next compilation reuses a task's result and diagnostics if none of its dependencies has changed.
//
// A task must get everything that can differ between two compilations from other tasks, such as through `catalog.plan`,
// `catalog.summaries()` or the reader. It must not take such data from a variable or a cache that it shares with others.
import { hash } from 'node:crypto';
import type { SourceTree } from '../../source/tree.ts';
import type { RawDiagnostic, Reporter } from '../diagnostics/diagnostic.ts';
import type { InputRecorder } from './inputs.ts';

/** One run of a task for one argument. Fields that would be empty are undefined, to keep the stored graph small. */
export interface TaskRecord {
  name: string;
  argument: string;
  /** The ids of the records that it read, in the order of reading. */
  dependencies?: number[];
  diagnostics?: RawDiagnostic[];
  stamp?: string;
  digest?: string;
  kind?: 'json' | 'async';
  /** A record from disk has a value only if its kind is `json`. Other values are computed again when asked for. */
  value?: unknown;
}

/**
 * The records of one compilation. A record's index is its id, which stays the same from one compilation to the next.
 * The ids of tasks that are no longer run leave gaps, which new tasks fill.
 */
export type TaskGraph = (TaskRecord | null | undefined)[];

/** Returns a graph as JSON, without the values that JSON cannot hold. */
export function serializeGraph(graph: TaskGraph): string {
  return JSON.stringify(
    graph.map((record) => (record && record.kind !== 'json' ? { ...record, value: undefined } : record)),
  );
}

interface TaskOptions<T> {
  /** Describes what the task reads from outside the graph, such as a file's hash. The task reruns if that differs. */
  stamp?: (argument: string) => string | undefined;
  /** Describes all of the value. If a rerun gives the same digest, the tasks that read the value do not rerun. */
  digest?: (value: T) => string;
  /** The value is plain JSON. It then serves as its own digest, and the disk cache stores it. */
  isJson?: true;
}

export interface TrackedTask<T> {
  /** Returns the task's value. Callers share it, so they must not change it. */
  get(argument?: string): T;
  /** Makes sure that the task's diagnostics are reported. Unlike `get`, this never recomputes a value from disk. */
  run(argument?: string): void;
}

interface TaskSpec extends TaskOptions<never> {
  compute: (argument: string) => unknown;
}

interface RunningTask {
  dependencies: Set<number>;
  diagnostics: RawDiagnostic[];
}

const ASYNC_TASK_WEIGHT = 1000;

const newRun = (): RunningTask => ({ dependencies: new Set(), diagnostics: [] });

/** Runs the tasks of one compilation, each at most once. Without `inputs` it records no dependencies. */
export class DependencyTracker {
  /** Every diagnostic so far, in the same order whether tasks ran or were reused. */
  readonly diagnostics: RawDiagnostic[] = [];
  readonly graph: TaskGraph;
  /** Counts the tasks that were run and not reused. An asynchronous task counts as many, because it is slow. */
  tasksRun = 0;
  readonly #specs = new Map<string, TaskSpec>();
  /** The id of each record, by the task's name and then by its argument. */
  readonly #ids = new Map<string, Map<string, number>>();
  readonly #freeIds: number[] = [];
  /** The records whose result differs from that in the previous graph. */
  readonly #changed = new Set<number>();
  #previous: TaskGraph;
  #running: RunningTask | undefined;

  constructor(
    readonly inputs?: InputRecorder,
    previous: TaskGraph = [],
  ) {
    this.#previous = previous.slice();
    this.graph = new Array(previous.length).fill(undefined);
    for (let id = 0; id < previous.length; id++) {
      const record = previous[id];
      if (record) this.#idsOf(record.name).set(record.argument, id);
      else this.#freeIds.push(id);
    }
  }

  readonly report: Reporter = (diagnostic) => {
    (this.#running ?? this).diagnostics.push(diagnostic);
  };

  /** Defines a task. It must be defined before any task that reads it runs. */
  define<T>(name: string, compute: (argument: string) => T, options: TaskOptions<T> = {}): TrackedTask<T> {
    const spec = { ...options, compute };
    this.#specs.set(name, spec);
    const ids = this.#idsOf(name);
    const read = (argument = ''): TaskRecord => {
      const id = ids.get(argument) ?? this.#newId(ids, argument);
      if (this.inputs) this.#running?.dependencies.add(id);
      return this.graph[id] ?? this.#update(id, name, spec, argument);
    };
    return { get: (argument) => this.#valueOf(read(argument)) as T, run: read };
  }

  /**
   * Lets tasks read a value that each compilation works out anew. `describe` returns, as JSON, all of the value that a
   * task could depend on.
   */
  input<T>(name: string, value: T, describe: () => unknown = () => value): () => T {
    const task = this.define(name, () => undefined, { stamp: () => hash('sha256', JSON.stringify(describe())) });
    return () => {
      task.run();
      return value;
    };
  }

  /** Returns a tree whose every read is a dependency, and a function that does the same for a path outside it. */
  trackFiles(tree: SourceTree): { tree: SourceTree; dependOnDiskPath: (path: string) => void } {
    const { inputs } = this;
    if (!inputs) return { tree, dependOnDiskPath: () => {} };
    const files = this.define('file', () => undefined, { stamp: (path) => inputs.stamp('files', path) });
    const folders = this.define('folder', () => undefined, { stamp: (path) => inputs.stamp('folders', path) });
    const outside = this.define('disk path', () => undefined, { stamp: (path) => inputs.stamp('outside', path) });
    const tracked: SourceTree = {
      directory: tree.directory,
      onDisk: tree.onDisk,
      read(path) {
        files.run(path);
        return inputs.read(path);
      },
      list(path) {
        folders.run(path);
        return inputs.list(path);
      },
    };
    return { tree: tracked, dependOnDiskPath: outside.run };
  }

  /**
   * Runs an asynchronous task. `canReuse` may reject the previous value, which is undefined if it came from disk.
   * No other task may run while this one waits.
   */
  async runAsync<T>(
    name: string,
    compute: () => Promise<T>,
    canReuse: (previous: T | undefined) => boolean = () => true,
  ): Promise<T | undefined> {
    const id = this.#idsOf(name).get('') ?? this.#newId(this.#idsOf(name), '');
    const [outer, old] = [this.#running, this.#previous[id]];
    outer?.dependencies.add(id);
    if (old && canReuse(old.value as T | undefined) && this.#isUnchanged(id)) return old.value as T | undefined;
    const run = newRun();
    this.#running = run;
    try {
      return this.#record(id, name, '', undefined, run, await compute()).value as T;
    } finally {
      this.#running = outer;
    }
  }

  /** Lists the arguments that a task has had so far. */
  argumentsOf(name: string): string[] {
    const found: string[] = [];
    this.#idsOf(name).forEach((id, argument) => void (this.graph[id] && found.push(argument)));
    return found;
  }

  /** Lets go of the previous graph, so that a result does not keep every earlier one in memory. */
  finish(): void {
    this.#previous = [];
  }

  #idsOf(name: string): Map<string, number> {
    const ids = this.#ids.get(name);
    return ids ?? (this.#ids.set(name, new Map()).get(name) as Map<string, number>);
  }

  #newId(ids: Map<string, number>, argument: string): number {
    const id = this.#freeIds.pop() ?? this.graph.push(undefined) - 1;
    ids.set(argument, id);
    return id;
  }

  /** Reuses the previous record if it is still right, and otherwise runs the task. */
  #update(id: number, name: string, spec: TaskSpec, argument: string): TaskRecord {
    const stamp = this.inputs && spec.stamp?.(argument);
    const old = this.#previous[id];
    if (old && old.stamp === stamp && (old.dependencies?.every(this.#isUnchanged) ?? true)) return this.#add(id, old);
    const run = newRun();
    return this.#record(id, name, argument, stamp, run, this.#compute(spec, argument, run));
  }

  /**
   * Tells whether a task of the previous graph still has the same result, and reruns it if that is the way to know.
   * Dependencies are checked in the order of reading, so this reruns only what a fresh compilation would run too.
   */
  readonly #isUnchanged = (id: number): boolean => {
    if (!this.graph[id]) {
      const old = this.#previous[id] as TaskRecord;
      const spec = this.#specs.get(old.name);
      if (spec) this.#update(id, old.name, spec, old.argument);
      else if (old.kind === 'async' && (old.dependencies?.every(this.#isUnchanged) ?? true)) this.#add(id, old);
      else return false;
    }
    return !this.#changed.has(id);
  };

  #compute(spec: TaskSpec, argument: string, run: RunningTask): unknown {
    const outer = this.#running;
    this.#running = run;
    try {
      return spec.compute(argument);
    } finally {
      this.#running = outer;
    }
  }

  #record(
    id: number,
    name: string,
    argument: string,
    stamp: string | undefined,
    run: RunningTask,
    value: unknown,
  ): TaskRecord {
    const spec = this.#specs.get(name);
    const kind = !spec ? 'async' : spec.isJson && 'json';
    const digest = this.inputs && spec?.digest && hash('sha256', spec.digest(value as never), 'base64');
    const old = this.#previous[id];
    if (old) {
      const isSame =
        kind === 'json' ? JSON.stringify(old.value) === JSON.stringify(value) : digest && old.digest === digest;
      if (!isSame) this.#changed.add(id);
    }
    this.tasksRun += spec ? 1 : ASYNC_TASK_WEIGHT;
    const dependencies = run.dependencies.size > 0 ? [...run.dependencies] : undefined;
    const diagnostics = run.diagnostics.length > 0 ? run.diagnostics : undefined;
    return this.#add(id, { name, argument, dependencies, diagnostics, stamp, digest, kind, value });
  }

  #add(id: number, record: TaskRecord): TaskRecord {
    this.graph[id] = record;
    if (record.diagnostics) for (const diagnostic of record.diagnostics) this.diagnostics.push(diagnostic);
    return record;
  }

  /**
   * Returns a record's value, and computes it again if the disk cache did not hold it. Records of the same task that it
   * depends on come first, from an explicit stack, because a chain of calls can be thousands long.
   */
  #valueOf(wanted: TaskRecord): unknown {
    if ('value' in wanted) return wanted.value;
    const spec = this.#specs.get(wanted.name) as TaskSpec;
    const stack = [wanted];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const missing = (top.dependencies ?? [])
        .map((id) => this.graph[id] as TaskRecord)
        .filter((record) => record.name === wanted.name && !('value' in record));
      for (const record of missing) stack.push(record);
      if (missing.length > 0) continue;
      // The diagnostics of this run are dropped, because those of the record are already reported.
      if (!('value' in top)) top.value = this.#compute(spec, top.argument, newRun());
      stack.pop();
    }
    return wanted.value;
  }
}
