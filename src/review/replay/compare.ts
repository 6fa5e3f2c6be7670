// Compares the traces of one test or run, replayed on the old version of the catalog (the base) and on the new one (the
// head).
import type { Compilation } from '../../compiler/index.ts';
import type { StepSite } from '../../engine/run-event.ts';
import { canonicalJson, isObject, type Json, ownField, type Value } from '../../expr/value.ts';
import { chatOf, type Definition } from '../../plan/definition.ts';
import type { ValuePath } from '../../plan/mask.ts';
import type { Plan } from '../../plan/plan.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { stepIndexOf } from '../../plan/walk.ts';
import { type RunSensitivity, sensitivePaths, type Taint } from '../../sensitive/index.ts';
import {
  type AttemptStart,
  attemptsByAddress,
  type MockProblem,
  type SimulationTrace,
  statusOf,
} from '../../testing/trace.ts';
import { membersOf, showPath, type Type, typeOfSchema } from '../../types/index.ts';
import type { ReplayDifference } from './report.ts';

/** One test or run, replayed on one version of the catalog. */
export interface ReplayedSide {
  side: Pick<Compilation, 'plan' | 'typing'>;
  trace: SimulationTrace;
}

/**
 * Decides which values the report may quote: those that `mayQuote` accepts and that no entry of `sensitivities` calls sensitive.
 */
export interface QuotePolicy {
  sensitivities: RunSensitivity[];
  mayQuote(value: Value): boolean;
}

type AttemptsByAddress = Map<string, AttemptStart[]>;

/**
 * Lists how the head's trace differs from the base's. If one side stops early, only the part that it reached is
 * compared.
 */
export function compareTraces(
  target: Ref,
  base: ReplayedSide,
  head: ReplayedSide,
  quotePolicy: QuotePolicy,
): ReplayDifference[] {
  const [oldRuns = [base.trace], newRuns = [head.trace]] = [base.trace.messages, head.trace.messages];
  return oldRuns.flatMap((trace, index) => {
    const other = newRuns[index];
    return other ? compareRuns(target, { ...base, trace }, { ...head, trace: other }, quotePolicy) : [];
  });
}

function compareRuns(
  target: Ref,
  base: ReplayedSide,
  head: ReplayedSide,
  quotePolicy: QuotePolicy,
): ReplayDifference[] {
  const [before, after] = [attemptsByAddress(base.trace.events), attemptsByAddress(head.trace.events)];
  const describeFields = (
    subject: string,
    oldValue: Json,
    newValue: Json,
    types: Type[],
    taintOf: (sensitivity: RunSensitivity) => Taint,
  ): DescribedField[] => {
    const found = changedFields(oldValue, newValue, types);
    const hidden =
      found.length === 0
        ? []
        : quotePolicy.sensitivities.flatMap((sensitivity) =>
            [oldValue, newValue].flatMap((value) => sensitivePaths(value, taintOf(sensitivity))),
          );
    return found.map(({ field, path, before, after }) => {
      const isHidden = hidden.some((prefix) => prefix.every((key, index) => key === path[index]));
      const isQuoted = !isHidden && quotePolicy.mayQuote(before) && quotePolicy.mayQuote(after);
      const values = isQuoted ? ` (\`${JSON.stringify(before)}\` to \`${JSON.stringify(after)}\`)` : '';
      return { field, ...(isQuoted && { before, after }), text: `${field ? `\`${field}\`` : subject}${values}` };
    });
  };

  const differences: ReplayDifference[] = [
    ...endingDifferences(base.trace, head.trace),
    ...stepsOnlyIn(before, base.side.plan, after, head.trace).map(
      (step): ReplayDifference => ({ type: 'skips', step, message: `skip \`${step}\`` }),
    ),
    ...stepsOnlyIn(after, head.side.plan, before, base.trace).map(
      (step): ReplayDifference => ({ type: 'runs', step, message: `run \`${step}\`` }),
    ),
  ];
  for (const [step, oldStarts] of before) {
    const newStarts = after.get(step) ?? [];
    const [oldTool, tool] = [toolOf(oldStarts[0]), toolOf(newStarts[0])];
    if (!oldTool || !tool) continue;
    if (refKey(oldTool) !== refKey(tool)) {
      differences.push({
        type: 'arguments',
        step,
        message: `call \`${tool.name}\` in place of \`${oldTool.name}\` in \`${step}\``,
      });
      continue;
    }
    const isMore = newStarts.length > oldStarts.length;
    if (newStarts.length !== oldStarts.length && !(isMore ? base : head).trace.mockProblem) {
      differences.push({ type: 'repeats', step, message: `make ${isMore ? 'more' : 'fewer'} calls in \`${step}\`` });
    }
    const types = [base, head].map(({ side }) => side.typing.inputOf(tool));
    const inputs = new Map(oldStarts.map(({ site, input }) => [site.path, input]));
    for (const [path, input] of new Map(newStarts.map((start) => [start.site.path, start.input]))) {
      const before = inputs.get(path);
      if (before === undefined || input === undefined) continue;
      for (const { text, ...rest } of describeFields(
        'input',
        before,
        input,
        types,
        (sensitivity) => sensitivity.step(step).input,
      )) {
        differences.push({ type: 'arguments', step, ...rest, message: `call \`${step}\` with another ${text}` });
      }
    }
  }
  const [oldEnding, newEnding] = [base.trace.ending, head.trace.ending];
  const isReplyComparable =
    !base.trace.mockProblem && !head.trace.mockProblem && statusOf(base.trace) === statusOf(head.trace);
  if (isReplyComparable && base.trace.reply !== head.trace.reply)
    differences.push({ type: 'reply', message: 'give another reply' });
  if (oldEnding?.status !== 'completed' || newEnding?.status !== 'completed') return differences;
  const types = [base, head].map(({ side }) => side.typing.outputOf(target));
  for (const { text, ...rest } of describeFields(
    'output',
    oldEnding.output,
    newEnding.output,
    types,
    (sensitivity) => sensitivity.output,
  )) {
    differences.push({ type: 'output', ...rest, message: `return another ${text}` });
  }
  const stateTypes = [base, head].map(({ side }) =>
    typeOfSchema(chatOf(side.plan.find(target) as Definition)?.state ?? true),
  );
  for (const { field } of changedFields(base.trace.state ?? {}, head.trace.state ?? {}, stateTypes))
    differences.push({ type: 'state', field, message: `remember another ${field ? `\`${field}\`` : 'state'}` });
  return differences;
}

type DescribedField = Pick<ReplayDifference, 'field' | 'before' | 'after'> & { text: string };

function toolOf(start: AttemptStart | undefined): Ref | undefined {
  const action = start?.site.step.action;
  return action?.kind === 'call' && action.target.kind === 'tool' ? action.target : undefined;
}

/** Names the step at which a replay stopped. The "known result" is the test's mock, or what the real run recorded. */
export function describeMockProblem({ site, kind }: MockProblem): string {
  const why = kind === 'invalid' ? 'whose known result does not fit its schema' : 'whose result is not known';
  return `\`${site.address}\`, ${why}`;
}

function endingDifferences(base: SimulationTrace, head: SimulationTrace): ReplayDifference[] {
  const { mockProblem, ending } = head;
  if (mockProblem) {
    return base.mockProblem
      ? []
      : [{ type: 'unknown', step: mockProblem.site.address, message: `stop at ${describeMockProblem(mockProblem)}` }];
  }
  const message = describeEnd(head);
  if (base.mockProblem ? statusOf(head) === 'completed' : message === describeEnd(base)) return [];
  return [{ type: 'ending', step: ending?.status === 'failed' ? ending.error.step : undefined, message }];
}

function describeEnd({ ending }: SimulationTrace): string {
  if (!ending) return 'wait for an answer that never comes';
  if (ending.status !== 'failed') return ending.status === 'completed' ? 'complete' : 'end as cancelled';
  const { code, step } = ending.error;
  return `fail with \`${code}\`${step ? ` at \`${step}\`` : ''}`;
}

/**
 * Returns the outermost steps that one side ran and the other did not. Steps that were not reached because of a failure
 * are left out.
 */
function stepsOnlyIn(ran: AttemptsByAddress, plan: Plan, others: AttemptsByAddress, other: SimulationTrace): string[] {
  const absent = [...ran].filter(([address]) => !others.has(address));
  if (absent.length === 0) return [];
  const skipped = new Set(other.events.flatMap(({ type, site }) => (type === 'skipped' ? site.address : [])));
  return absent.flatMap(([address, [first]]) => {
    const parent = first && parentAddress(plan, first.site);
    const isOutermost = parent === undefined || others.has(parent);
    return isOutermost && (statusOf(other) === 'completed' || skipped.has(address)) ? address : [];
  });
}

/** Returns the address of the step that contains this step, or else of the call that led to it. */
function parentAddress(plan: Plan, { definition, step, address }: StepSite): string | undefined {
  const prefix = address.slice(0, -step.id.length);
  const enclosingStep = stepIndexOf(plan.find(definition) as Definition).get(step.id)?.parent?.step;
  return enclosingStep ? prefix + enclosingStep.id : prefix.slice(0, -1) || undefined;
}

interface ChangedField {
  /** Empty for the whole value. */
  field: string;
  path: ValuePath;
  before: Value;
  after: Value;
}

/**
 * Lists the fields in which two values differ. It names only fields that one of the types declares, because any other
 * key may be private data.
 */
function changedFields(before: Value, after: Value, types: Type[], path: string[] = []): ChangedField[] {
  if (
    before === after ||
    (before !== undefined && after !== undefined && canonicalJson(before) === canonicalJson(after))
  )
    return [];
  const wholeChange = { field: showPath(path), path, before, after };
  if (!isObject(before) || !isObject(after)) return [wholeChange];
  const objects = types.flatMap(membersOf).filter((type) => type.kind === 'object');
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => {
    const inner = objects.flatMap(({ fields }) => fields.get(key) ?? []);
    const found = changedFields(ownField(before, key), ownField(after, key), inner, [...path, key]);
    return inner.length > 0 || found.length === 0 ? found : wholeChange;
  });
}
