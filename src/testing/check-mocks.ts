// Checks a test's mocks and its first state against the catalog before the test runs.
import type { Compilation, Place } from '../compiler/index.ts';
import { childPlace, keyPlace, mocksAt } from '../compiler/index.ts';
import { STOP_FUNCTION } from '../engine/agent/toolset.ts';
import type { Json } from '../expr/value.ts';
import { isModelStep, type ModelStep, stepAt } from '../plan/address.ts';
import { chatOf, type Definition } from '../plan/definition.ts';
import type { Mock, TestCase } from '../plan/format/test.ts';
import type { Plan } from '../plan/plan.ts';
import type { Step } from '../plan/step.ts';
import { quoteJson } from '../schema/messages.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import { showPath, showType, type Type, typeMismatches, typeOfValue } from '../types/index.ts';
import { invalidMockFailure, type TestFailure } from './expect.ts';
import { mockedResult, type OutputSchemas } from './mock-result.ts';
import { toolCallProblem } from './model-mocks.ts';

/**
 * Checks the output of every mock, even one that the run will not reach, so that no mock drifts from the real schema.
 */
export function checkMocks(
  { plan, typing }: Pick<Compilation, 'plan' | 'typing'>,
  target: Definition,
  test: TestCase,
  place: Place,
): TestFailure[] {
  const schemas: OutputSchemas = { plan, inferred: (ref, value) => problemWith(value, typing.outputOf(ref)) };
  return Object.entries(test.mocks ?? {}).flatMap(([address, given]) =>
    mocksAt(given, childPlace(place, 'mocks', address)).flatMap(([mock, at]) => {
      if (mock.error !== undefined || mock.arm !== undefined || mock.after === 'never') return [];
      const step = stepAt(plan, target, address) as Step;
      if (isModelStep(step) && (mock.calls || mock.text !== undefined)) return checkToolCalls(plan, step, mock, at);
      const checked = mockedResult(schemas, step, mock.output);
      if (checked.ok) return [];
      return invalidMockFailure(
        address,
        checked.problem,
        mock.output === undefined ? keyPlace(at) : childPlace(at, 'output'),
      );
    }),
  );
}

/** A run ignores a stored field that does not fit, so a mistake in a test's state would otherwise go unnoticed. */
export function checkState(target: Definition, { conversation }: TestCase, place: Place): TestFailure[] {
  const checked = validateWithDefaults(chatOf(target)?.state ?? true, conversation?.state ?? {});
  if (checked.ok) return [];
  const message = `This does not fit \`chat.state\`: ${checked.problem}`;
  return [{ code: 'invalid-mock', at: childPlace(place, 'conversation', 'state'), message }];
}

/**
 * Checks a mocked model's calls. An invalid call would otherwise go unnoticed, as the next mocked turn follows anyway.
 */
function checkToolCalls(plan: Plan, { action }: ModelStep, { calls = [] }: Mock, place: Place): TestFailure[] {
  return calls.flatMap((call, index): TestFailure | [] => {
    const problem = toolCallProblem(plan, action, call);
    if ((problem !== undefined) === (call.unfit ?? false)) return [];
    const at = childPlace(place, 'calls', index, problem ? 'name' : 'unfit');
    if (!problem) return { code: 'invalid-mock', at, message: `The agent would accept this call of ${call.name}.` };
    const hint =
      call.name === STOP_FUNCTION.name
        ? 'To stop, give the turn `error: gave_up`.'
        : 'If that is meant, add `unfit: true`.';
    return { code: 'invalid-mock', at, message: `The agent would turn this call down. ${problem}`, hint };
  });
}

/**
 * A real value may have fields that its schema does not declare, so a mock may too, unless the field looks like a typo.
 */
function problemWith(value: Json, type: Type): string | undefined {
  const [first] = typeMismatches(typeOfValue(value), type).filter(
    ({ problem, detail }) => problem !== 'undeclared' || detail,
  );
  if (!first) return undefined;
  if (first.problem === 'undeclared') return `there is no field ${showPath(first.path)}. Did you mean ${first.detail}?`;
  const found =
    first.problem === 'missing' ? 'nothing' : first.path.length > 0 ? showType(first.found) : quoteJson(value);
  return `${first.path.length > 0 ? `${showPath(first.path)}: ` : ''}expected ${showType(first.expected)}, found ${found}`;
}
