import { hash } from 'node:crypto';
import { addCost } from '../../../engine/agent/spending.ts';
import type { Ending } from '../../../engine/outcome.ts';
import { modelIn } from '../../../plan/model.ts';
import type { Plan } from '../../../plan/plan.ts';
import { conversationKey } from '../../core/conversations.ts';
import type { RunInstance } from '../../core/run-instance.ts';
import type { TimelineEntry } from '../../core/runtime.ts';
import { enclosingAttempt, StepLocator } from '../step-locations.ts';
import {
  attemptLabel,
  eventAttributes,
  type ModelLookup,
  runLabel,
  type SpanAttributes,
  type SpanLabel,
  type TracedRun,
  type TraceSpan,
  turnLabel,
} from './span.ts';

const MAX_EVENTS_PER_SPAN = 128;

interface OpenSpan {
  span: TraceSpan;
  parent: OpenSpan | undefined;
  /**
   * When the step last stopped waiting for something else. For an agent, that is when it sent its next model request.
   */
  resumedAt: number;
}

export function traceIdOf(run: string): string {
  return hash('sha256', run).slice(0, 32);
}

/**
 * Turns a run's timeline into spans. A span's id is derived from the run's id and the span's position in the timeline,
 * so every process that reads the timeline computes the same ids.
 */
export class RunTrace {
  readonly #run: TracedRun;
  readonly #shared: SpanAttributes;
  readonly #models: ModelLookup;
  readonly #locator: StepLocator;
  readonly #trace: string;
  readonly #root: OpenSpan;
  readonly #open = new Map<string, OpenSpan>();
  #spans = 0;

  /** Every span gets the `shared` attributes. */
  constructor(run: TracedRun, plan: Plan, shared: SpanAttributes) {
    this.#shared = shared;
    this.#run = run;
    this.#models = (name) => modelIn(plan.settings.models, name, run.environment);
    this.#locator = new StepLocator(run, () => plan);
    this.#trace = traceIdOf(run.id);
    this.#root = this.#begin(runLabel(run), undefined, Date.parse(run.started_at));
  }

  /** Adds a timeline entry, and returns the span that it ends, if any. */
  add(entry: TimelineEntry): TraceSpan | undefined {
    const at = Date.parse(entry.at);
    const stepSpan = this.#open.get(entry.path);
    if ('cost' in entry && entry.cost !== undefined) addCostFrom(stepSpan, entry.cost);
    if (entry.type === 'started') {
      const label = attemptLabel(this.#models, this.#locator.at(entry.step), entry);
      this.#open.set(entry.path, this.#begin(label, this.#parentOf(entry), at));
    } else if (stepSpan && entry.type === 'replied') {
      const turn = this.#begin(turnLabel(this.#models, entry), stepSpan, Math.min(stepSpan.resumedAt, at));
      stepSpan.span.attributes['gen_ai.response.model'] = turn.span.attributes['gen_ai.response.model'];
      return { ...finish(turn, at), isClient: true };
    } else if (stepSpan && (entry.type === 'completed' || entry.type === 'failed' || entry.type === 'stopped')) {
      this.#open.delete(entry.path);
      stepSpan.span.attributes['tenon.step.outcome'] = entry.type;
      return finish(stepSpan, at, entry.type === 'failed' ? entry.error.code : undefined);
    } else if (entry.type !== 'began') {
      if (stepSpan && entry.type === 'retrying') stepSpan.resumedAt = at + entry.delay;
      const { span } = stepSpan ?? this.#parentOf(entry);
      if (span.events.length >= MAX_EVENTS_PER_SPAN) span.droppedEvents++;
      else span.events.push({ name: `tenon.${entry.type}`, at, attributes: eventAttributes(entry) });
    }
    return undefined;
  }

  /** Returns the span of the whole run. */
  end(ending: Ending, at: number): TraceSpan {
    this.#root.span.attributes['tenon.run.status'] = ending.status;
    return finish(this.#root, at, ending.status === 'failed' ? ending.error.code : undefined);
  }

  #parentOf({ step, path }: TimelineEntry): OpenSpan {
    return (step !== '' && enclosingAttempt(this.#open, this.#locator.at(step), path)) || this.#root;
  }

  #begin({ name, attributes }: SpanLabel, parent: OpenSpan | undefined, at: number): OpenSpan {
    const id = hash('sha256', `${this.#run.id} ${this.#spans++}`).slice(0, 16);
    Object.assign(attributes, this.#shared);
    const span = { trace: this.#trace, id, parent: parent?.span.id, name, start: at, end: at, attributes };
    return { span: { ...span, events: [], droppedEvents: 0 }, parent, resumedAt: at };
  }
}

/** Adds a turn's cost to the spans around it. Each level has a name of its own, so that no sum counts a cost twice. */
function addCostFrom(innermost: OpenSpan | undefined, cost: number): void {
  for (let each = innermost; each; each = each.parent) {
    const name = each.parent ? 'tenon.step.cost' : 'tenon.run.cost';
    each.span.attributes[name] = addCost(Number(each.span.attributes[name] ?? 0), cost);
  }
}

function finish({ span, parent }: OpenSpan, end: number, error?: string): TraceSpan {
  if (parent) parent.resumedAt = end;
  return { ...span, end, error };
}

/** Returns a trace for the run, or undefined if the run is not in the sampled share. */
export function traceIfSampled(run: RunInstance, ratio: number): RunTrace | undefined {
  const { metadata, target, release, environment, user, conversation } = run;
  if (Number.parseInt(traceIdOf(metadata.id).slice(-8), 16) >= ratio * 2 ** 32) return undefined;
  const traced = { id: metadata.id, started_at: metadata.started_at, ...target, release: release.id, environment };
  // People and clients choose these names, so only their hashes are sent.
  const hasUser = conversation !== undefined || user !== metadata.actor;
  return new RunTrace(traced, release.plan, {
    'tenon.run.id': metadata.id,
    'gen_ai.conversation.id': conversation && conversationKey(conversation),
    'user.hash': hasUser ? hash('sha256', user) : undefined,
  });
}
