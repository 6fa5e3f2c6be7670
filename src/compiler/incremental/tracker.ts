import type { Plan } from '../../plan/plan.ts';
import type { RawDiagnostic, Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import type { IncrementalCache, Lookup, Work } from '../reuse/memory.ts';

/**
 * One compilation's findings, and its use of earlier work. Work is kept with all that it looked up through `watch`,
 * and stands for as long as each lookup gives the identical answer. Without a memory, all work is simply done.
 */
export class DependencyTracker {
  readonly findings: RawDiagnostic[] = [];
  /** The files that each piece of work read, by its key. Those read for no such work are under ''. */
  readonly filesRead = new Map<string, Set<string>>();
  readonly #troubled = new Set<string>();
  readonly #topics = new Map<string, (question: never) => unknown>();
  readonly #earlier: Map<string, Work> | undefined;
  readonly #kept = new Map<string, Work>();
  #lookups: Lookup[] | undefined;
  #working = '';

  constructor(memory?: IncrementalCache) {
    this.#earlier = memory?.work;
    if (memory) memory.work = this.#kept;
  }

  readonly report: Reporter = (finding) => {
    this.findings.push(finding);
    this.#troubled.add(finding.at.file);
  };

  /** `look`, noted as a ground of whatever work calls it. */
  watch<Question, Answer>(topic: string, look: (question: Question) => Answer): (question: Question) => Answer {
    if (!this.#earlier) return look;
    this.#topics.set(topic, look);
    return (question) => {
      const answer = look(question);
      this.#lookups?.push([topic, question, answer]);
      return answer;
    };
  }

  /**
   * Gives a function that notes that a file was read. A mistake in a shared file is reported only to the first who
   * reads it, so for later readers the answer equals no other.
   */
  watchFiles(textOf: (file: string) => unknown): (file: string) => void {
    const note = this.watch('file', (file: string) => {
      const text = textOf(file);
      return this.#troubled.has(file) ? Symbol() : text;
    });
    return (file) => {
      this.filesRead.set(this.#working, (this.filesRead.get(this.#working) ?? new Set<string>()).add(file));
      note(file);
    };
  }

  /** The draft, with each use of its plan noted. Settings are lowered anew each time, so they count by value. */
  watchDraft({ plan, origins }: DraftPlan): DraftPlan {
    if (!this.#earlier) return { plan, origins };
    const { settings } = plan;
    const state = JSON.stringify([
      settings,
      [settings, ...Object.values(settings)].map((one) => origins.isBroken(one)),
    ]);
    const noteSettings = this.watch<void, string>('settings', () => state);
    const watched: Plan = {
      ...plan,
      get settings() {
        noteSettings();
        return settings;
      },
      find: this.watch('definition', plan.find),
      definitions: this.watch<void, ReturnType<Plan['definitions']>>('definitions', plan.definitions),
    };
    return { plan: watched, origins };
  }

  /** The value and the findings of `work`, from the last compilation if they still stand. Nothing may change the value. */
  keep<T>(key: string, work: () => T): T {
    this.#working = key;
    const value = this.#earlier ? this.#recall(key, work) : work();
    this.#working = '';
    return value;
  }

  #recall<T>(key: string, work: () => T): T {
    let done = this.#earlier?.get(key);
    if (done?.lookups.every(([topic, question, answer]) => this.#topics.get(topic)?.(question as never) === answer)) {
      for (const finding of done.findings) this.report(finding);
    } else done = this.#record(work);
    this.#kept.set(key, done);
    return done.value as T;
  }

  #record(work: () => unknown): Work {
    const [lookups, reported] = [[] as Lookup[], this.findings.length];
    this.#lookups = lookups;
    const value = work();
    this.#lookups = undefined;
    return { lookups, findings: this.findings.slice(reported), value };
  }
}
