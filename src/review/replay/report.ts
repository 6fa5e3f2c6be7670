// The report of `diff --replay`, and the builder that collects it.
import type { Json } from '../../expr/value.ts';
import type { Ref } from '../../plan/reference.ts';
import { refKey } from '../../plan/reference.ts';

export type ReplaySource = 'tests' | 'runs';

/** How the base's tests and recent runs turn out on the new version. */
export interface ReplayReport {
  /** How many tests were replayed, and how many of them turn out differently. */
  tests: ReplayCounts;
  runs: ReplayCounts;
  definitions: ReplayedDefinition[];
  /** Sentences about the tests and runs that could not be replayed, or not to their end. */
  notes: string[];
}

export interface ReplayCounts {
  total: number;
  changed: number;
  /** How many show no difference only because the replay does not call the model or tool that changed. */
  unevaluated: number;
}

export interface ReplayedDefinition extends Ref, ReplayCounts {
  source: ReplaySource;
  differences: (ReplayDifference & { count: number /** Names of tests, or ids of runs. */; cases: string[] })[];
}

export interface ReplayDifference {
  /**
   * What the new version does differently: it `skips` or `runs` a step, `repeats` a call more or less often, passes
   * other `arguments`, has another `ending`, `output`, `reply` or `state`, or reaches a step whose result is `unknown`.
   */
  type: 'skips' | 'runs' | 'repeats' | 'arguments' | 'ending' | 'output' | 'reply' | 'state' | 'unknown';
  step?: string;
  field?: string;
  /** The two values are present only if they may be quoted. */
  before?: Json;
  after?: Json;
  /** Worded to follow "3 of 40 now", such as "skip `notify`". */
  message: string;
}

/** Collects the results of a replay, and groups the tests and runs that differ in the same way. */
export class ReplayReportBuilder {
  readonly #groups = new Map<string, ReplayedDefinition>();
  readonly #differences = new Map<string, ReplayedDefinition['differences'][number]>();
  readonly #notes = new Map<string, { count: number; source: ReplaySource; qualifier: string; outcome: string }>();

  /** Counts one test or run. `label` is its name or id, and `isStale` says that it used a stale mock. */
  add(source: ReplaySource, label: string, { kind, name }: Ref, found: ReplayDifference[], isStale: boolean): void {
    const key = `${source} ${refKey({ kind, name })}`;
    const group = this.#groups.get(key) ?? {
      kind,
      name,
      source,
      total: 0,
      changed: 0,
      unevaluated: 0,
      differences: [],
    };
    this.#groups.set(key, group);
    group.total++;
    if (found.length > 0) group.changed++;
    else if (isStale) group.unevaluated++;
    for (const difference of found) {
      const identity = `${key} ${difference.message}`;
      const entry = this.#differences.get(identity) ?? { ...difference, count: 0, cases: [] };
      if (entry.count === 0) group.differences.push(entry);
      if (entry.cases.at(-1) !== label) entry.count = entry.cases.push(label);
      this.#differences.set(identity, entry);
    }
  }

  /** Counts one test or run toward a note such as "3 runs `qualifier` were `outcome`." */
  note(source: ReplaySource, qualifier: string, outcome: string): void {
    const key = `${source} ${qualifier} ${outcome}`;
    this.#notes.set(key, { source, qualifier, outcome, count: (this.#notes.get(key)?.count ?? 0) + 1 });
  }

  report(): ReplayReport {
    const definitions = [...this.#groups.values()];
    const sum = (source: ReplaySource): ReplayCounts => {
      const of = (key: keyof ReplayCounts): number =>
        definitions.reduce((all, group) => all + (group.source === source ? group[key] : 0), 0);
      return { total: of('total'), changed: of('changed'), unevaluated: of('unevaluated') };
    };
    const notes = [...this.#notes.values()].map(
      ({ count, source, qualifier, outcome }) =>
        `${count === 1 ? `1 ${source.slice(0, -1)} ${qualifier} was` : `${count} ${source} ${qualifier} were`} ${outcome}.`,
    );
    return { tests: sum('tests'), runs: sum('runs'), definitions, notes };
  }
}
