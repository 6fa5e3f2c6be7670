// Checks all that can be known to be wrong with evaluations before a model is asked, and so before anything is paid.
import {
  type Compilation,
  type Diagnostic,
  type Evaluation,
  type Place,
  placeInCase,
  type RawDiagnostic,
  toDiagnostics,
} from '../compiler/index.ts';
import { isObject, type Json } from '../expr/value.ts';
import { callsOf } from '../plan/call-graph.ts';
import { reachable } from '../plan/collections.ts';
import type { Definition } from '../plan/definition.ts';
import type { EvaluationCase } from '../plan/format/evaluation.ts';
import { type ModelSettings, modelIn } from '../plan/model.ts';
import { modelsNamedBy } from '../plan/model-use.ts';
import type { Plan } from '../plan/plan.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import { checkMocks, checkState } from '../testing/check-mocks.ts';
import type { TestFailure } from '../testing/expect.ts';

const MAX_REPORTS = 20;

/** Checks the values of cases and mocks against their schemas, which `validate` does not compile. */
export function checkValues(compilation: Compilation, evaluations: Evaluation[]): Diagnostic[] {
  const found = evaluations.flatMap(({ file, mocks, cases, ...ref }): RawDiagnostic[] => {
    const target = compilation.plan.find(ref) as Definition;
    const top = { file, path: [] };
    const ofCases = cases.flatMap((one) =>
      [
        ...checkInputs(target, one.case, top),
        ...checkMocks(compilation, target, one.case, top),
        ...(one.case.conversation ? checkState(target, one.case, top) : []),
      ].map((failure) => ({ ...failure, at: placeInCase(one, failure.at) })),
    );
    return [...checkMocks(compilation, target, { name: '', mocks }, top), ...ofCases.slice(0, MAX_REPORTS)].map(
      ({ at, message, hint }) => ({ code: 'invalid-case', at, message, hint }),
    );
  });
  return toDiagnostics(found, compilation.locations);
}

function checkInputs(target: Definition, given: EvaluationCase, top: Place): Omit<TestFailure, 'code'>[] {
  const { input = {}, messages } = given;
  const inputs: Json[] = messages?.map((message) => ({ ...(isObject(input) && input), message })) ?? [input];
  return inputs.flatMap((one) => {
    const checked = validateWithDefaults(target.input ?? true, one);
    if (checked.ok) return [];
    const at = { ...top, path: given.input === undefined ? [] : ['input'] };
    return { at, message: `The ${target.kind} ${target.name} does not accept this input: ${checked.problem}` };
  });
}

/** These definitions, and all that they call. */
export function definitionsReachedFrom(plan: Plan, starts: Definition[]): Definition[] {
  return [...reachable(starts, (caller) => callsOf(caller).flatMap(({ target }) => plan.find(target) ?? []))];
}

/** The models that runs of these definitions can ask, by name. An evaluation never asks a model's fallback. */
export function modelsReachedFrom(
  plan: Plan,
  starts: Definition[],
  environment: string | undefined,
): Map<string, ModelSettings> {
  const names = modelsNamedBy(definitionsReachedFrom(plan, starts));
  return new Map(names.map((name) => [name, modelIn(plan.settings.models, name, environment ?? null)]));
}
