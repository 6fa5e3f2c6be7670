// Incremental compilation. The compiler's work is split into tasks, such as "lower this definition" or "check its
// types". Whatever a task reads through another task is recorded as a dependency, so no rule declares what it depends
// on. The next compilation reuses a task's result and diagnostics if none of its dependencies has changed.
//
// There is one thing to observe when writing a task: it must get all that can differ between two compilations from
// other tasks (`catalog.plan`, `catalog.summaries()`, the reader), and not from a variable that it closes over.
import { hash } from 'node:crypto';
import type { SourceTree } from '../../source/tree.ts';
import type { RawDiagnostic, Reporter } from '../diagnostics/diagnostic.ts';
import type { InputRecorder } from './inputs.ts';

/** One run of a task for one argument. */
export interface TaskRecord {
  name: string;
  argument: string;
  kind: 'object' | 'json' | 'async';
  /** The keys of the tasks that it read, in the order of reading. */
  dependencies: string[];
  diagnostics: RawDiagnostic[];
  stamp: string | undefined;
  digest: string | undefined;
  /** False in a record from disk, unless the value is JSON. Such a value is computed again if a task asks for it. */
  hasValue: boolean;
  value: unknown;
}

/** The records of one compilation by `taskKey`. */
export type TaskGraph = Map<string, TaskRecord>;

export const taskKey = (name: string, argument: string): string => `${name} ${argument}`;

interface TaskOptions<T> {
  /** Describes what the task reads from outside the graph, such as a file's hash. The task reruns if that differs. */
  stamp?: (argument: string) => string | undefined;
  /** Describes all of the value. If a rerun gives the same digest, the tasks that read the value do not rerun. */
  digest?: (value: T) => string;
  /** The value is plain JSON. It then serves as its own digest, and the disk cache stores it. */
  isJson?: true;
}

export interface Task<T> {
  /** Returns the task's value. Callers share it, so they must not change it. */
  get(argument?: string): T;
  /** Makes sure that the task's diagnostics are reported. Unlike `get`, this never recomputes a value from disk. */
  run(argument?: string): void;
}

interface TaskSpec extends TaskOptions<never> {
  compute: (argument: string) => unknown;
}

interface RunningTask {
  dependencies: Set<string>;
  diagnostics: RawDiagnostic[];
}

const newRun = (): RunningTask => ({ dependencies: new Set(), diagnostics: [] });

/** Runs the tasks of one compilation, each at most once. Without `inputs` it records no dependencies. */
export class DependencyTracker {
  /** Every diagnostic so far, in the same order whether tasks ran or were reused. */
  readonly diagnostics: RawDiagnostic[] = [];
  readonly graph: TaskGraph = new Map();
  readonly #specs = new Map<string, TaskSpec>();
  /** The tasks whose result differs from that in the previous graph. */
  readonly #changed = new Set<string>();
  #previous: TaskGraph | undefined;
  #running: RunningTask | undefined;

  constructor(
    readonly inputs?: InputRecorder,
    previous?: TaskGraph,
  ) {
    this.#previous = previous;
  }

  readonly report: Reporter = (diagnostic) => {
    (this.#running ?? this).diagnostics.push(diagnostic);
  };

  /** Defines a task. It must be defined before any task that reads it runs. */
  define<T>(name: string, compute: (argument: string) => T, options: TaskOptions<T> = {}): Task<T> {
    this.#specs.set(name, { ...options, compute });
    const read = (argument = ''): TaskRecord => {
      const key = taskKey(name, argument);
      if (this.inputs) this.#running?.dependencies.add(key);
      return this.graph.get(key) ?? this.#update(key, name, argument);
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
    const key = taskKey(name, '');
    const [outer, old] = [this.#running, this.#previous?.get(key)];
    outer?.dependencies.add(key);
    if (old && canReuse(old.value as T | undefined) && this.#isUnchanged(key)) return old.value as T | undefined;
    const run = newRun();
    this.#running = run;
    try {
      return this.#record(key, name, '', undefined, run, await compute()).value as T;
    } finally {
      this.#running = outer;
    }
  }

  /** Lists the arguments that a task has had so far. */
  argumentsOf(name: string): string[] {
    const found: string[] = [];
    for (const record of this.graph.values()) if (record.name === name) found.push(record.argument);
    return found;
  }

  /** Lets go of the previous graph, so that a result does not keep every earlier one in memory. */
  finish(): void {
    this.#previous = undefined;
  }

  #update(key: string, name: string, argument: string): TaskRecord {
    const spec = this.#specs.get(name) as TaskSpec;
    const stamp = this.inputs && spec.stamp?.(argument);
    const old = this.#previous?.get(key);
    if (old && old.stamp === stamp && old.dependencies.every(this.#isUnchanged)) return this.#add(key, old);
    const run = newRun();
    return this.#record(key, name, argument, stamp, run, this.#compute(spec, argument, run));
  }

  /**
   * Tells whether a task of the previous graph still has the same result, and reruns it if that is the way to know.
   * Dependencies are checked in the order of reading, so this reruns only what a fresh compilation would run too.
   */
  readonly #isUnchanged = (key: string): boolean => {
    if (!this.graph.has(key)) {
      const old = this.#previous?.get(key);
      if (!old) return false;
      if (this.#specs.has(old.name)) this.#update(key, old.name, old.argument);
      else if (old.kind === 'async' && old.dependencies.every(this.#isUnchanged)) this.#add(key, old);
      else return false;
    }
    return !this.#changed.has(key);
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
    key: string,
    name: string,
    argument: string,
    stamp: string | undefined,
    { dependencies, diagnostics }: RunningTask,
    value: unknown,
  ): TaskRecord {
    const spec = this.#specs.get(name);
    const kind = !spec ? 'async' : spec.isJson ? 'json' : 'object';
    const digest = this.inputs && spec?.digest && hash('sha256', spec.digest(value as never), 'base64');
    const old = this.#previous?.get(key);
    const isSame =
      old && (kind === 'json' ? JSON.stringify(old.value) === JSON.stringify(value) : digest && old.digest === digest);
    if (this.#previous && !isSame) this.#changed.add(key);
    const read = [...dependencies];
    return this.#add(key, {
      name,
      argument,
      kind,
      dependencies: read,
      diagnostics,
      stamp,
      digest,
      hasValue: true,
      value,
    });
  }

  #add(key: string, record: TaskRecord): TaskRecord {
    this.graph.set(key, record);
    for (const diagnostic of record.diagnostics) this.diagnostics.push(diagnostic);
    return record;
  }

  /**
   * Returns a record's value, and computes it again if the disk cache did not hold it. Records of the same task that it
   * depends on come first, from an explicit stack, because a chain of calls can be thousands long.
   */
  #valueOf(wanted: TaskRecord): unknown {
    if (wanted.hasValue) return wanted.value;
    const spec = this.#specs.get(wanted.name) as TaskSpec;
    const stack = [wanted];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const missing = top.dependencies
        .map((key) => this.graph.get(key) as TaskRecord)
        .filter(({ name, hasValue }) => name === wanted.name && !hasValue);
      for (const record of missing) stack.push(record);
      if (missing.length > 0) continue;
      // The diagnostics of this run are dropped, because those of the record are already reported.
      if (!top.hasValue) top.value = this.#compute(spec, top.argument, newRun());
      top.hasValue = true;
      stack.pop();
    }
    return wanted.value;
  }
}
