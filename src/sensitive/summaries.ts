import { callsOf } from '../plan/call-graph.ts';
import type { Definition } from '../plan/definition.ts';
import type { Plan } from '../plan/plan.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import { webhooksOf } from '../plan/trigger.ts';
import { summarizeRoutine, taintFromWebhooks } from './routine.ts';
import { EMPTY_SUMMARY, summarizeTool, type TaintSummary } from './summary.ts';
import { joinTaints, type Taint } from './taint.ts';

/** Computes the taint summary of each definition in a plan on first use, and caches it. */
export class TaintSummaries {
  readonly #plan: Plan;
  readonly #cache = new Map<string, TaintSummary>();
  #withWebhooks: Definition[] | undefined;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  /** Summarizes callees before callers. It keeps its own stack, since a chain of calls may be thousands long. */
  of(ref: Ref): TaintSummary {
    const stack: { ref: Ref; ready?: Definition }[] = [{ ref }];
    const started = new Set<string>();
    for (let next = stack.pop(); next; next = stack.pop()) {
      const key = refKey(next.ref);
      if (next.ready) this.#cache.set(key, this.#summarize(next.ready));
      if (this.#cache.has(key) || started.has(key)) continue;
      started.add(key);
      const ready = this.#plan.find(next.ref);
      if (!ready) continue;
      stack.push({ ref: ready, ready });
      for (const { target } of callsOf(ready)) stack.push({ ref: target });
    }
    return this.#cached(ref);
  }

  #cached(ref: Ref): TaintSummary {
    return this.#cache.get(refKey(ref)) ?? EMPTY_SUMMARY;
  }

  #summarize(definition: Definition): TaintSummary {
    return definition.kind === 'tool'
      ? summarizeTool(definition)
      : summarizeRoutine(definition, {
          summaryOf: (ref) => this.#cached(ref),
          eventData: (event) => this.#eventData(event),
        });
  }

  /** Returns the taint of the data that any webhook in the plan sends as this event. */
  #eventData(event: string): Taint {
    this.#withWebhooks ??= this.#plan.definitions().filter((definition) => webhooksOf(definition).length > 0);
    return joinTaints(...this.#withWebhooks.map((workflow) => taintFromWebhooks(workflow, event)));
  }
}
