// Converts a mock's `output` or `error` to what the real step would give, and checks that the step could give it.
import type { Failure } from '../engine/outcome.ts';
import { assertNever, isObject, type Json, type JsonObject } from '../expr/value.ts';
import { calleeOf } from '../plan/address.ts';
import type { Tool, ToolKind } from '../plan/definition.ts';
import { parseDuration } from '../plan/duration.ts';
import type { Mock } from '../plan/format/test.ts';
import type { Plan } from '../plan/plan.ts';
import type { Ref, Schema } from '../plan/reference.ts';
import type { ActionOf, Modifier, Step } from '../plan/step.ts';
import { markUncertain } from '../runtime/tools/runner.ts';
import { listChoices, quoteJson } from '../schema/messages.ts';
import { type SchemaResult, validateWithDefaults } from '../schema/validate.ts';

/** The sources of the schemas that mocked results are checked against. */
export interface OutputSchemas {
  plan: Plan;
  /**
   * Checks a value against the inferred output type of a routine that declares no `output`, and returns the problem.
   */
  inferred?(ref: Ref, value: Json): string | undefined;
}

const APPROVER = 'approver';

/** Converts a duration in a test to milliseconds. `never` is infinite, and an absent one is zero. */
export function delayOf(text: string | undefined): number {
  return text === 'never' ? Number.POSITIVE_INFINITY : (parseDuration(text ?? '') ?? 0);
}

/** The failure that a mock's `error` represents, marked as uncertain if a real call's failure would be. */
export function mockedFailure(plan: Plan, step: Step, given: NonNullable<Mock['error']>): Failure {
  const error = typeof given === 'string' ? { code: given } : given;
  const { code, message = `The mock failed with ${code}.` } = error;
  const isRejection = step.action.kind === 'approval' && code === 'rejected';
  const { data = isRejection ? { by: APPROVER, comment: null } : undefined } = error;
  const { uncertain } = error;
  const failure = { code, message, ...(data !== undefined && { data }) };
  const tool = calleeOf(plan, step);
  if (tool?.kind !== 'tool') return { ...failure, ...(uncertain && { uncertain }) };
  return markUncertain(tool, {
    ...failure,
    uncertain: uncertain ?? (meansNoEffect(tool, code) ? false : undefined),
  });
}

/** Whether a tool of each kind can report a 503 with `Retry-After`, which says that the call had no effect. */
const CAN_REPORT_UNAVAILABLE: Record<ToolKind, boolean> = { handler: false, command: true, http: true, mcp: true };

/**
 * Whether a mocked error code means that the call had no effect. A real failure carries more than its code, so in a
 * mock these codes are taken to mean a call that did not start, a person's rejection, and a 503 with `Retry-After`.
 */
function meansNoEffect(tool: Tool, code: string): boolean {
  if (code === 'http_503') return CAN_REPORT_UNAVAILABLE[tool.implementation.via];
  return code === 'missing_secret' || code === 'rejected';
}

/** Validates a mock's output for a step, and returns it with the defaults that the real step would fill in. */
export function mockedResult(schemas: OutputSchemas, step: Step, output: Json | undefined): SchemaResult {
  const { action } = step;
  const value = output ?? null;
  switch (action.kind) {
    case 'call': {
      const schema = calleeOf(schemas.plan, step)?.output;
      if (schema !== undefined) return validateWithDefaults(schema, value);
      const problem = schemas.inferred?.(action.target, value);
      return problem ? { ok: false, problem } : { ok: true, value };
    }
    case 'agent':
      return validateWithDefaults(action.output ?? TEXT, value);
    case 'approval':
      return approvalResult(action, output ?? {});
    case 'wait':
      return eventResult(action, output ?? {});
    case 'say':
      return validateWithDefaults(TEXT, value);
    case 'sleep':
    case 'check':
      return validateWithDefaults(NOTHING, value);
    case 'steps':
      return action.result ? { ok: true, value } : resultOfAny(schemas, action.steps.slice(-1), value);
    case 'switch':
      return value === null && action.steps.at(-1)?.if
        ? { ok: true, value }
        : resultOfAny(schemas, action.steps, value);
    case 'split':
      return resultOfAny(schemas, action.steps, value);
    case 'states':
      return resultOfAny(
        schemas,
        action.steps.filter((state) => !state.next),
        value,
      );
    case 'parallel':
      return resultsById(schemas, action.steps, value);
    case 'value':
    case 'return':
      return { ok: true, value };
    default:
      return assertNever(action);
  }
}

const TEXT = { type: 'string' };
const NOTHING: Schema = { type: 'null' };
const closedObject = (properties: JsonObject): Schema => ({ type: 'object', properties, additionalProperties: false });
const APPROVAL_RESULT = closedObject({ by: { type: 'string' }, comment: { type: ['string', 'null'] }, data: true });
const EVENT_RESULT = closedObject({ event: { type: 'string' }, data: true });

function approvalResult({ form }: ActionOf<'approval'>, output: Json): SchemaResult {
  const shape = validateWithDefaults(APPROVAL_RESULT, output);
  if (!shape.ok) return shape;
  const { by = APPROVER, comment = null, data = form === undefined ? null : {} } = output as JsonObject;
  return withData({ by, comment }, form ?? NOTHING, data);
}

function eventResult({ events }: ActionOf<'wait'>, output: Json): SchemaResult {
  const shape = validateWithDefaults(EVENT_RESULT, output);
  if (!shape.ok) return shape;
  const { event = events.length === 1 ? events[0]?.event : undefined, data = null } = output as JsonObject;
  const awaited = events.find((one) => one.event === event);
  if (awaited) return withData({ event: awaited.event }, awaited.schema ?? true, data);
  const found = event === undefined ? 'none' : quoteJson(event);
  return { ok: false, problem: `event: expected ${listChoices(events.map((one) => one.event))}, found ${found}` };
}

function withData(fields: JsonObject, schema: Schema, data: Json): SchemaResult {
  const checked = validateWithDefaults(schema, data);
  return checked.ok
    ? { ok: true, value: { ...fields, data: checked.value } }
    : { ok: false, problem: `data: ${checked.problem}` };
}

/** How each modifier can make a step's result differ from its action's: into any value, into null, or not at all. */
const RESULT_CHANGES: Record<Modifier, 'any' | 'null' | 'none'> = {
  disabled: 'null',
  if: 'null',
  forEach: 'any',
  lock: 'none',
  fallback: 'any',
  repeat: 'none',
  retry: 'none',
  timeout: 'none',
  expect: 'none',
  undo: 'none',
  message: 'none',
  after: 'none',
  weight: 'none',
  next: 'none',
};

/** Checks a step's result as the enclosing step sees it. The result of a `for_each` or a `fallback` is not checked. */
function innerResult(schemas: OutputSchemas, step: Step, value: Json): SchemaResult {
  const isUnchecked = Object.entries(RESULT_CHANGES).some(
    ([modifier, change]) => step[modifier as Modifier] && (change === 'any' || (change === 'null' && value === null)),
  );
  return isUnchecked ? { ok: true, value } : mockedResult(schemas, step, value);
}

function resultOfAny(schemas: OutputSchemas, steps: Step[], value: Json): SchemaResult {
  const checks = steps.map((step) => innerResult(schemas, step, value));
  return checks.find((checked) => checked.ok) ?? checks[0] ?? { ok: true, value };
}

function resultsById(schemas: OutputSchemas, steps: Step[], value: Json): SchemaResult {
  const ids = steps.map((step) => step.id);
  if (!isObject(value) || Object.keys(value).some((key) => !ids.includes(key))) {
    return {
      ok: false,
      problem: `expected an object with results by id (${ids.join(', ')}), found ${quoteJson(value)}`,
    };
  }
  const entries: [string, Json][] = [];
  for (const step of steps) {
    const isGiven = Object.hasOwn(value, step.id);
    const checked = innerResult(schemas, step, isGiven ? (value[step.id] as Json) : null);
    if (!checked.ok) return { ok: false, problem: `${step.id}: ${checked.problem}` };
    if (isGiven) entries.push([step.id, checked.value]);
  }
  return { ok: true, value: Object.fromEntries(entries) };
}
