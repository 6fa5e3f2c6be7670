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
    const stack: { ref: Ref; definition?: Definition }[] = [{ ref }];
    const started = new Set<string>();
    for (let next = stack.pop(); next; next = stack.pop()) {
      const key = refKey(next.ref);
      if (next.definition) this.#cache.set(key, this.#summarize(next.definition));
      if (this.#cache.has(key) || started.has(key)) continue;
      started.add(key);
      const definition = this.#plan.find(next.ref);
      if (!definition) continue;
      stack.push({ ref: definition, definition });
      for (const { target } of callsOf(definition)) stack.push({ ref: target });
    }
    return this.#cached(ref);
  }

  #cached(ref: Ref): TaintSummary {
    return this.#cache.get(refKey(ref)) ?? EMPTY_SUMMARY;
  }

  #summarize(definition: Definition): TaintSummary {
    const withWebhooks = (): Definition[] => {
      this.#withWebhooks ??= this.#plan.definitions().filter((other) => webhooksOf(other).length > 0);
      return this.#withWebhooks;
    };
    return summarizeTaint(definition, (ref) => this.#cached(ref), withWebhooks);
  }
}

/** Summarizes one definition, given the summaries of its callees and the workflows whose webhooks can send events. */
export function summarizeTaint(
  definition: Definition | undefined,
  summaryOf: (ref: Ref) => TaintSummary,
  withWebhooks: () => Definition[],
): TaintSummary {
  if (!definition) return EMPTY_SUMMARY;
  if (definition.kind === 'tool') return summarizeTool(definition);
  const eventData = (event: string): Taint =>
    joinTaints(...withWebhooks().map((workflow) => taintFromWebhooks(workflow, event)));
  return summarizeRoutine(definition, { summaryOf, eventData });
}
