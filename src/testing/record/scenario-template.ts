import { toolsetOf } from '../../engine/agent/toolset.ts';
import type { StepSite } from '../../engine/run-event.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { APPROVAL_SUFFIX, calleeOf, isModelStep, type ModelStep } from '../../plan/address.ts';
import { addToGroup } from '../../plan/collections.ts';
import type { Mock } from '../../plan/format/test.ts';
import type { ValuePath } from '../../plan/mask.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Schema } from '../../plan/reference.ts';
import type { Step } from '../../plan/step.ts';
import { isSensitive, type RunSensitivity, sensitivePaths, sensitivityOf, type Taint } from '../../sensitive/index.ts';
import { objectOf, STRING, type Type, typeOfSchema, typeOfValue, UNKNOWN } from '../../types/index.ts';
import { toolCallProblem } from '../model-mocks.ts';
import type { FinishedRun } from '../run-history.ts';
import { type SimulationTrace, siblingAddress } from '../trace.ts';
import type { Scenario } from '../virtual-host.ts';
import { isEnumerated, type SensitiveValue } from './placeholders.ts';
import { SensitiveTexts } from './secrets.ts';
import { TemplateBuilder, type ValueTemplate } from './value-template.ts';

/** A value that will be written into the test. */
interface RecordedValue {
  value: Json;
  types: Type[];
  paths: ValuePath[];
  place: ValuePath;
  put(value: Json): void;
}

/** A copy of a scenario, with a slot for each sensitive value in it. */
export interface ScenarioTemplate {
  slots: SensitiveValue[];
  secrets: SensitiveTexts;
  /** With the slots' present values. */
  scenario(): Scenario;
}

/** `used` are the only mocks kept. What the run's own release marks stays sensitive, even if the catalog no longer does. */
export function scenarioTemplateOf(
  plan: Plan,
  past: FinishedRun,
  real: Scenario,
  used: SimulationTrace['used'],
): ScenarioTemplate {
  const marks = [plan, past.plan].map((one) => sensitivityOf(one).ofRun(past.target));
  const written: RecordedValue[] = [];
  const write = (
    value: Json,
    types: Type[],
    taintOf: (one: RunSensitivity) => Taint | undefined,
    place: ValuePath,
    put: RecordedValue['put'],
  ): void => {
    const paths = marks.map(taintOf).flatMap((taint) => (taint ? sensitivePaths(value, taint) : []));
    const hidden = past.scenario.secrets?.scrubber.json(value) ?? value;
    written.push({ value, types, paths: paths.concat(changedPaths(value, hidden)), place, put });
  };
  const set =
    <T extends object>(owner: T, key: keyof T) =>
    (value: Json): void =>
      void Object.assign(owner, { [key]: value });

  const mocks = new Map<string, Mock[]>();
  const scenario: Scenario = { ...real, run: real.run && { ...real.run } };
  write(
    real.input ?? {},
    typesOf(plan.find(past.target)?.input),
    (one) => one.input,
    ['input'],
    set(scenario, 'input'),
  );
  for (const fact of ['key', 'actor'] as const) {
    const { run } = scenario;
    if (run?.[fact]) write(run[fact], [STRING], () => undefined, ['run', fact], set(run, fact));
  }
  for (const { site, mock: original } of used) {
    const mock = structuredClone(original);
    const { path, step } = site;
    const address = isModelStep(step) ? siblingAddress(site, step.agent) : site.address;
    addToGroup(mocks, path, mock);
    const { output, error } = mock;
    if (output !== undefined) {
      // The approval that a policy asks for is no step of the plan, and has no form that could mark anything.
      const resultOf = (one: RunSensitivity): Taint | undefined =>
        address.endsWith(APPROVAL_SUFFIX) ? undefined : one.step(address).result;
      write(output, resultTypes(plan, step, output), resultOf, [address], set(mock, 'output'));
    }
    // An agent's error is marked by all that its model has seen or may be asked for.
    const taintOf = (one: RunSensitivity): Taint => one.step(address).error;
    if (mock.text) write(mock.text, [STRING], taintOf, [site.address, 'text'], set(mock, 'text'));
    for (const call of mock.calls ?? []) {
      const choice = toolsetOf(plan, (step as ModelStep).action).choices.get(call.name);
      const place = [site.address, choice ? call.name : 'calls'];
      const isFit = toolCallProblem(plan, (step as ModelStep).action, call) === undefined;
      if (!choice) write(call.name, [STRING], taintOf, place, set(call, 'name'));
      if (call.with === undefined) continue;
      write(call.with, typesOf(isFit ? choice?.parameters.schema : undefined), taintOf, place, set(call, 'with'));
    }
    if (typeof error !== 'object') continue;
    if (error.data !== undefined) write(error.data, [], taintOf, [address, 'error'], set(error, 'data'));
    if (error.message) write(error.message, [STRING], taintOf, [address, 'error'], set(error, 'message'));
  }
  scenario.mocks = Object.fromEntries(mocks);

  const secrets = new SensitiveTexts();
  for (const slot of templatesOf(written).slots) if (!isEnumerated(slot)) secrets.add(slot.real);
  for (const one of written) one.paths = one.paths.concat(secrets.pathsIn(one.value));
  const hasSecretLock = ({ address, step }: StepSite): boolean => {
    const callee = calleeOf(past.plan, step);
    const isLocked = step.lock !== undefined || (callee?.kind === 'tool' && callee.lock !== undefined);
    return isLocked && marks.some((one) => isSensitive(one.step(address).lock));
  };
  if (past.notes.some(({ site }) => hasSecretLock(site)) || secrets.pathsIn(real.locks ?? {}).length > 0) {
    scenario.locks = undefined;
  }
  const { slots, templates } = templatesOf(written);
  return {
    slots,
    secrets,
    scenario(): Scenario {
      for (const [index, template] of templates.entries()) written[index]?.put(template());
      return scenario;
    },
  };
}

/** The places where taking out the secrets changed a value. An object with a changed key counts as a whole. */
function changedPaths(real: Json, hidden: Json, path: ValuePath = []): ValuePath[] {
  if (real === hidden) return [];
  if (Array.isArray(real) && Array.isArray(hidden)) {
    return real.flatMap((item, index) => changedPaths(item, hidden[index] as Json, [...path, index]));
  }
  if (!isObject(real) || !isObject(hidden) || Object.keys(real).some((key) => !Object.hasOwn(hidden, key)))
    return [path];
  return Object.entries(real).flatMap(([key, part]) => changedPaths(part, hidden[key] as Json, [...path, key]));
}

function templatesOf(written: RecordedValue[]): { slots: SensitiveValue[]; templates: ValueTemplate[] } {
  const maker = new TemplateBuilder();
  const templates = written.map(({ value, types, paths, place }) => maker.of(value, types, paths, place));
  return { slots: maker.slots, templates };
}

function typesOf(...schemas: (Schema | undefined)[]): Type[] {
  return schemas.flatMap((schema) => (schema === undefined ? [] : typeOfSchema(schema)));
}

/** What the answer to a step that asks the world must fit. `like` tells which of a wait's events it is. */
export function resultTypes(plan: Plan, step: Step, like?: Json): Type[] {
  const { action, expect } = step;
  if (action.kind === 'approval') {
    const [data = typeOfValue(null)] = typesOf(action.form);
    return [objectOf({ by: STRING, comment: STRING, data })];
  }
  if (action.kind === 'wait') {
    const { event = '', schema } = action.events.find((one) => !isObject(like) || one.event === like.event) ?? {};
    return [objectOf({ event: typeOfValue(event), data: typesOf(schema)[0] ?? UNKNOWN })];
  }
  return typesOf(
    expect,
    action.kind === 'agent' ? (action.output ?? { type: 'string' }) : calleeOf(plan, step)?.output,
  );
}
