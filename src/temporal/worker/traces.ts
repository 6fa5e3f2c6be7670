import { Outbox } from '../../runtime/traces/outbox.ts';
import type { RunTrace } from '../../runtime/traces/run-trace.ts';
import type { TraceSettings } from '../../runtime/traces/settings.ts';
import { sampledTrace } from '../../runtime/traces/tracer.ts';
import type { Course } from '../course/course.ts';

/** Traces the runs that a worker interprets. A span that is sent again, after a lost worker, has the same id. */
export class Traces {
  readonly #ratio: number;
  readonly #outbox: Outbox;
  readonly #traces = new WeakMap<Course, RunTrace>();

  constructor(settings: TraceSettings, warn: (text: string) => void) {
    this.#ratio = settings.ratio;
    this.#outbox = new Outbox(settings, warn);
    this.#outbox.warm();
  }

  /** Nothing is sent until the function that it gives is called, at the end of the replay. */
  follow(course: Course): (() => void) | undefined {
    const trace = sampledTrace(course.live, this.#ratio);
    if (!trace) return undefined;
    let isLive = false;
    course.watchers.entry = (entry) => {
      const span = trace.add(entry);
      if (span && isLive) this.#outbox.add(span);
    };
    return () => {
      isLive = true;
      if (!course.live.execution.ending) this.#traces.set(course, trace);
    };
  }

  fed(course: Course): void {
    const { ending, execution } = course.live;
    const trace = this.#traces.get(course);
    if (ending && trace && this.#traces.delete(course)) this.#outbox.add(trace.end(ending, execution.now));
  }

  close(): Promise<void> {
    return this.#outbox.close();
  }
}
