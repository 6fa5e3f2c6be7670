import { callsOf } from '../plan/call-graph.ts';
import type { Definition } from '../plan/definition.ts';
import type { Plan } from '../plan/plan.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import { webhooksOf } from '../plan/trigger.ts';
import { summarizeRoutine, taintFromWebhooks } from './routine.ts';
import { EMPTY_SUMMARY, summarizeTool, type TaintSummary } from './summary.ts';
import { joinTaints, type Taint } from './taint.ts';

/** Each definition is summed up once, when first asked for, however many call it. */
export class TaintSummaries {
  readonly #plan: Plan;
  readonly #known = new Map<string, TaintSummary>();
  #hooked: Definition[] | undefined;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  /** Callees first, on a stack of its own, since a chain of calls may be thousands long. */
  of(ref: Ref): TaintSummary {
    const stack: { ref: Ref; ready?: Definition }[] = [{ ref }];
    const begun = new Set<string>();
    for (let next = stack.pop(); next; next = stack.pop()) {
      const key = refKey(next.ref);
      if (next.ready) this.#known.set(key, this.#summarize(next.ready));
      if (this.#known.has(key) || begun.has(key)) continue;
      begun.add(key);
      const ready = this.#plan.find(next.ref);
      if (!ready) continue;
      stack.push({ ref: ready, ready });
      for (const { target } of callsOf(ready)) stack.push({ ref: target });
    }
    return this.#done(ref);
  }

  #done(ref: Ref): TaintSummary {
    return this.#known.get(refKey(ref)) ?? EMPTY_SUMMARY;
  }

  #summarize(definition: Definition): TaintSummary {
    return definition.kind === 'tool'
      ? summarizeTool(definition)
      : summarizeRoutine(definition, { summaryOf: (ref) => this.#done(ref), sentAs: (event) => this.#sentAs(event) });
  }

  #sentAs(event: string): Taint {
    this.#hooked ??= this.#plan.definitions().filter((definition) => webhooksOf(definition).length > 0);
    return joinTaints(...this.#hooked.map((workflow) => taintFromWebhooks(workflow, event)));
  }
}
