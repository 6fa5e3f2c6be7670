// Finds the sensitive values in a real run's scenario, and makes a copy in which they can be replaced.
import { toolsetOf } from '../../engine/agent/toolset.ts';
import type { StepSite } from '../../engine/run-event.ts';
import { assertNever, isObject, type Json } from '../../expr/value.ts';
import { APPROVAL_SUFFIX, calleeOf, isModelStep, type ModelStep } from '../../plan/address.ts';
import { addToGroup } from '../../plan/collections.ts';
import { chatOf, type Definition } from '../../plan/definition.ts';
import type { Mock } from '../../plan/format/test.ts';
import type { ValuePath } from '../../plan/mask.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Schema } from '../../plan/reference.ts';
import type { Step } from '../../plan/step.ts';
import { sensitivityForOthers } from '../../runtime/observe/masking.ts';
import { ALL_SENSITIVE, isSensitive, type RunSensitivity, sensitivePaths, type Taint } from '../../sensitive/index.ts';
import { objectOf, STRING, type Type, typeOfSchema, typeOfValue, UNKNOWN } from '../../types/index.ts';
import { toolCallProblem } from '../model-mocks.ts';
import type { FinishedRun } from '../run-history.ts';
import { type SimulationTrace, siblingAddress } from '../trace.ts';
import type { Scenario } from '../virtual-host.ts';
import { isEnumerated, type SensitiveValue } from './placeholders.ts';
import { TemplateBuilder, type ValueTemplate } from './value-template.ts';

/** A value to write into the test. `paths` lead to its sensitive parts, and `put` stores it in the scenario. */
interface RecordedValue {
  value: Json;
  types: Type[];
  paths: ValuePath[];
  location: ValuePath;
  put(value: Json): void;
}

/** A copy of a scenario whose sensitive values can be replaced. */
export interface ScenarioTemplate {
  sensitiveValues: SensitiveValue[];
  sensitiveTexts: SensitiveTexts;
  /** The scenario with the current placeholders filled in. */
  scenario(): Scenario;
}

/**
 * Keeps only the mocks in `usedMocks`. Data that the run's own release marks as sensitive stays sensitive, even if the
 * current catalog no longer marks it. All the data of a chat is sensitive, since any of it may come from a message.
 */
export function scenarioTemplateOf(
  plan: Plan,
  pastRun: FinishedRun,
  real: Scenario,
  usedMocks: SimulationTrace['usedMocks'],
): ScenarioTemplate {
  const sensitivities = [plan, pastRun.plan].map((one) => sensitivityForOthers(one, pastRun.target));
  const recorded: RecordedValue[] = [];
  const addValue = (
    value: Json,
    types: Type[],
    taintOf: (one: RunSensitivity) => Taint | undefined,
    location: ValuePath,
    put: RecordedValue['put'],
  ): void => {
    const paths = sensitivities.map(taintOf).flatMap((taint) => (taint ? sensitivePaths(value, taint) : []));
    const scrubbed = pastRun.scenario.secrets?.scrubber.json(value) ?? value;
    recorded.push({ value, types, paths: paths.concat(changedPaths(value, scrubbed)), location, put });
  };
  const set =
    <T extends object>(owner: T, key: keyof T) =>
    (value: Json): void =>
      void Object.assign(owner, { [key]: value });

  const mocks = new Map<string, Mock[]>();
  const scenario: Scenario = {
    ...real,
    run: structuredClone(real.run),
    conversation: structuredClone(real.conversation),
  };
  const { run, conversation } = scenario;
  const isMessage = pastRun.scenario.storedConversation !== undefined;
  const always = (): Taint => ALL_SENSITIVE.input;
  addValue(
    real.input ?? {},
    typesOf(plan.find(pastRun.target)?.input),
    (one) => one.input,
    ['input'],
    set(scenario, 'input'),
  );
  if (run && run.user === run.actor) run.user = undefined;
  for (const field of ['key', 'actor', 'user'] as const) {
    const isPersonal = field === 'user' || isMessage;
    if (run?.[field])
      addValue(run[field], [STRING], isPersonal ? always : () => undefined, ['run', field], set(run, field));
  }
  if (conversation?.id) addValue(conversation.id, [STRING], always, ['conversation', 'id'], set(conversation, 'id'));
  if (conversation?.state) {
    const types = typesOf(chatOf(plan.find(pastRun.target) as Definition)?.state);
    addValue(conversation.state, types, always, ['conversation', 'state'], set(conversation, 'state'));
  }
  for (const message of conversation?.messages ?? [])
    addValue(message.text, [STRING], always, ['conversation', 'messages'], set(message, 'text'));
  for (const { site, mock: original } of usedMocks) {
    const mock = structuredClone(original);
    const { path, step } = site;
    const address = isModelStep(step) ? siblingAddress(site, step.agent) : site.address;
    addToGroup(mocks, path, mock);
    const { output, error } = mock;
    if (output !== undefined) {
      // A policy's approval is not a step of the plan, and has no form that could mark data as sensitive.
      const resultOf = (one: RunSensitivity): Taint | undefined =>
        address.endsWith(APPROVAL_SUFFIX) && !isMessage ? undefined : one.step(address).result;
      addValue(output, resultTypes(plan, step, output), resultOf, [address], set(mock, 'output'));
    }
    // An agent's error counts as sensitive if anything that its model has seen or may be asked for is sensitive.
    const taintOf = (one: RunSensitivity): Taint => one.step(address).error;
    if (mock.text) addValue(mock.text, [STRING], taintOf, [site.address, 'text'], set(mock, 'text'));
    for (const call of mock.calls ?? []) {
      const entry = toolsetOf(plan, (step as ModelStep).action).entries.get(call.name);
      const location = [site.address, entry ? call.name : 'calls'];
      const isValid = toolCallProblem(plan, (step as ModelStep).action, call) === undefined;
      if (!entry) addValue(call.name, [STRING], taintOf, location, set(call, 'name'));
      if (call.with === undefined) continue;
      addValue(
        call.with,
        typesOf(isValid ? entry?.parameters.schema : undefined),
        taintOf,
        location,
        set(call, 'with'),
      );
    }
    if (typeof error !== 'object') continue;
    const dataTypes = error.code === 'rejected' ? [objectOf({ by: STRING, comment: UNKNOWN })] : [];
    if (error.data !== undefined)
      addValue(
        error.data,
        step.action.kind === 'approval' ? dataTypes : [],
        taintOf,
        [address, 'error'],
        set(error, 'data'),
      );
    if (error.message) addValue(error.message, [STRING], taintOf, [address, 'error'], set(error, 'message'));
  }
  scenario.mocks = Object.fromEntries(mocks);

  const sensitiveTexts = new SensitiveTexts();
  for (const sensitive of templatesOf(recorded).sensitiveValues)
    if (!isEnumerated(sensitive)) sensitiveTexts.add(sensitive.real);
  for (const one of recorded) one.paths = one.paths.concat(sensitiveTexts.pathsIn(one.value));
  const hasSecretLock = ({ address, step }: StepSite): boolean => {
    const callee = calleeOf(pastRun.plan, step);
    const isLocked = step.lock !== undefined || (callee?.kind === 'tool' && callee.lock !== undefined);
    return isLocked && sensitivities.some((one) => isSensitive(one.step(address).lock));
  };
  if (pastRun.events.some(({ site }) => hasSecretLock(site)) || sensitiveTexts.pathsIn(real.locks ?? {}).length > 0) {
    scenario.locks = undefined;
  }
  const { sensitiveValues, templates } = templatesOf(recorded);
  return {
    sensitiveValues,
    sensitiveTexts,
    scenario(): Scenario {
      for (const [index, template] of templates.entries()) recorded[index]?.put(template());
      return scenario;
    },
  };
}

/** The paths at which removing the secrets changed a value. An object with a changed key counts as a whole. */
function changedPaths(real: Json, scrubbed: Json, path: ValuePath = []): ValuePath[] {
  if (real === scrubbed) return [];
  if (Array.isArray(real) && Array.isArray(scrubbed)) {
    return real.flatMap((item, index) => changedPaths(item, scrubbed[index] as Json, [...path, index]));
  }
  if (!isObject(real) || !isObject(scrubbed) || Object.keys(real).some((key) => !Object.hasOwn(scrubbed, key)))
    return [path];
  return Object.entries(real).flatMap(([key, part]) => changedPaths(part, scrubbed[key] as Json, [...path, key]));
}

function templatesOf(recorded: RecordedValue[]): { sensitiveValues: SensitiveValue[]; templates: ValueTemplate[] } {
  const builder = new TemplateBuilder();
  const templates = recorded.map(({ value, types, paths, location }) => builder.build(value, types, paths, location));
  return { sensitiveValues: builder.sensitiveValues, templates };
}

/** Recorded values have no defaults filled in yet, so a field that has one may be missing. */
function typesOf(...schemas: (Schema | undefined)[]): Type[] {
  return schemas.flatMap((schema) => (schema === undefined ? [] : typeOfSchema(schema, 'passed')));
}

/** The types that a step's mocked result must fit. For a `wait`, `sample` is a result that tells which event came. */
export function resultTypes(plan: Plan, step: Step, sample?: Json): Type[] {
  const { action, expect } = step;
  switch (action.kind) {
    case 'approval': {
      const [data = typeOfValue(null)] = typesOf(action.form);
      return [objectOf({ by: STRING, comment: STRING, data })];
    }
    case 'wait': {
      const { event = '', schema } = action.events.find((one) => !isObject(sample) || one.event === sample.event) ?? {};
      return [objectOf({ event: typeOfValue(event), data: typesOf(schema)[0] ?? UNKNOWN })];
    }
    case 'say':
      return typesOf(expect, { type: 'string' });
    case 'agent':
      return typesOf(expect, action.output ?? { type: 'string' });
    case 'call':
      return typesOf(expect, calleeOf(plan, step)?.output);
    case 'value':
    case 'steps':
    case 'parallel':
    case 'switch':
    case 'split':
    case 'states':
    case 'sleep':
    case 'check':
    case 'return':
      return typesOf(expect);
    default:
      return assertNever(action);
  }
}

/** A shorter text would occur in other texts by chance. */
const MIN_TEXT_LENGTH = 4;

/** A run's sensitive texts, for finding the copies that no schema marks, such as in a comment, a key or a reply. */
export class SensitiveTexts {
  readonly texts = new Set<string>();
  readonly #byStart = new Map<string, string[]>();

  add(value: Json): void {
    if (typeof value === 'object') for (const part of Object.values(value ?? [])) this.add(part);
    const isDistinctive =
      typeof value === 'string' || (typeof value === 'number' && String(value).length > MIN_TEXT_LENGTH);
    const text = String(value);
    if (!isDistinctive || this.texts.has(text)) return;
    this.texts.add(text);
    const start = text.slice(0, MIN_TEXT_LENGTH);
    if (text.length >= MIN_TEXT_LENGTH) addToGroup(this.#byStart, start, text);
  }

  occursIn(text: string): boolean {
    for (let at = 0; at + MIN_TEXT_LENGTH <= text.length; at++) {
      if (this.#byStart.get(text.slice(at, at + MIN_TEXT_LENGTH))?.some((secret) => text.startsWith(secret, at)))
        return true;
    }
    return false;
  }

  /** The paths in a value that contain a sensitive text. An object with such a text as a key counts as a whole. */
  pathsIn(value: Json, path: ValuePath = []): ValuePath[] {
    if (Array.isArray(value)) return value.flatMap((item, index) => this.pathsIn(item, [...path, index]));
    if (!isObject(value))
      return value !== null && typeof value !== 'boolean' && this.occursIn(String(value)) ? [path] : [];
    if (Object.keys(value).some((key) => this.texts.has(key))) return [path];
    return Object.entries(value).flatMap(([key, part]) => this.pathsIn(part, [...path, key]));
  }
}
