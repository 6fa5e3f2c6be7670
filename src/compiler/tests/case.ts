import { isObject } from '../../expr/value.ts';
import { isModelStep } from '../../plan/address.ts';
import { chatOf, type Definition } from '../../plan/definition.ts';
import type { Expectation, Mock, TestCase } from '../../plan/format/test.ts';
import type { Step } from '../../plan/step.ts';
import { expectationsOf } from '../../plan/test-messages.ts';
import { listChoices } from '../../schema/messages.ts';
import { childPlace, didYouMean, keyPlace, type Place, type Reporter } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';
import { requireStep } from './address.ts';

type StepFinder = (address: string, at: Place) => Step | undefined;

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/;

/**
 * Checks every step, variable and environment that a test names. The test's values are checked only when it runs,
 * because that requires compiling schemas.
 */
export function checkTestCase(
  test: TestCase,
  place: Place,
  target: Definition,
  draft: DraftPlan,
  report: Reporter,
): void {
  const find: StepFinder = (address, at) => requireStep(draft, target, address, at, report);
  if ('abstract' in target && !draft.origins.isBroken(target)) {
    const message = `The skill ${target.name} has no steps, so it cannot run.`;
    report({ code: 'invalid-test', at: childPlace(place, 'name'), message, hint: 'Test a skill that extends it.' });
  }
  checkSetup(test, place, draft, report);
  for (const [address, given] of Object.entries(test.mocks ?? {})) {
    const at = childPlace(place, 'mocks', address);
    const step = find(address, keyPlace(at));
    if (!step || draft.origins.isBroken(step.action)) continue;
    for (const [mock, where] of mocksAt(given, at)) checkMock(mock, where, step, report);
  }
  for (const [expect, path] of expectationsOf(test)) checkExpectation(expect, childPlace(place, ...path), find, report);
  if (!draft.origins.isBroken(target)) checkChatKeys(test, place, target, report);
}

/** Checks the keys that only the tests of a chat may have. */
function checkChatKeys(test: TestCase, place: Place, target: Definition, report: Reporter): void {
  const chat = chatOf(target);
  const reject = (path: (string | number)[], message: string): void =>
    report({ code: 'invalid-test', at: keyPlace(childPlace(place, ...path)), message });
  const need = (key: string, value: unknown, ...path: (string | number)[]): void => {
    if (value !== undefined)
      reject(path, `\`${path.at(-1)}\` needs \`${key}\`, which the ${target.kind} ${target.name} does not have.`);
  };
  const { input, messages, conversation } = test;
  if (!chat) {
    need('chat', messages, 'messages');
    need('chat', conversation, 'conversation');
    need('chat', test.expect?.reply, 'expect', 'reply');
    need('chat', test.expect?.state, 'expect', 'state');
    return;
  }
  if (chat.state === undefined) {
    need('chat.state', conversation?.state, 'conversation', 'state');
    for (const [{ state }, path] of expectationsOf(test)) need('chat.state', state, ...path, 'state');
  }
  if (messages && input !== undefined && (!isObject(input) || Object.hasOwn(input, 'message')))
    reject(['input'], 'Beside `messages`, `input` holds only the fields other than `message`.');
}

/** Returns each mock with its place, whether the test gives one mock or a list. */
export function mocksAt(given: Mock | Mock[], at: Place): [Mock, Place][] {
  return Array.isArray(given) ? given.flatMap((mock, index) => [[mock, childPlace(at, index)]]) : [[given, at]];
}

function checkSetup({ env, vars = {}, run }: TestCase, place: Place, { plan }: DraftPlan, report: Reporter): void {
  const { settings } = plan;
  if (env !== undefined && !Object.hasOwn(settings.environments, env)) {
    const suggestion = didYouMean(env, Object.keys(settings.environments));
    report({
      code: 'invalid-test',
      at: childPlace(place, 'env'),
      message: `There is no environment \`${env}\`.`,
      ...suggestion,
    });
  }
  for (const name of Object.keys(vars).filter((one) => !Object.hasOwn(settings.vars, one))) {
    const at = keyPlace(childPlace(place, 'vars', name));
    const message = `tenon.yaml declares no variable \`${name}\`.`;
    report({ code: 'unknown-variable', at, message, ...didYouMean(name, Object.keys(settings.vars)) });
  }
  const start = run?.started_at;
  if (start !== undefined && (!TIME.test(start) || Number.isNaN(Date.parse(start)))) {
    const message = 'Expected `started_at` to be a time with its zone, such as 2030-01-01T09:00:00Z.';
    report({ code: 'invalid-value', at: childPlace(place, 'run', 'started_at'), message });
  }
}

function checkMock(mock: Mock, place: Place, step: Step, report: Reporter): void {
  const { id, action } = step;
  const reject = (key: string, message: string, hint?: string): void =>
    report({ code: 'invalid-test', at: keyPlace(childPlace(place, key)), message, hint });
  const has = (key: keyof Mock): boolean => mock[key] !== undefined;
  const [first, second] = (['arm', 'output', 'error', mock.calls ? 'calls' : 'text'] as const).filter(has);
  const modelKey = (['calls', 'text', 'tokens'] as const).find(has);
  if (modelKey && !isModelStep(step)) {
    const hint = 'Mock `model` in the tests of an agent, and `STEP/model` where a step runs one.';
    reject(modelKey, `\`${modelKey}\` belongs to a turn of an agent's model, and \`${id}\` is none.`, hint);
  } else if (mock.tokens !== undefined && mock.after === 'never') {
    reject('tokens', '`tokens` has no effect where the model gives no reply.');
  } else if (second) {
    reject(second, `A mock has \`${first}\` or \`${second}\`, not both.`, 'A list of mocks gives one a call.');
  } else if (first === 'arm' && mock.after !== undefined) {
    reject('after', '`after` has no effect beside `arm`.', 'Put it on a mock of the arm.');
  } else if (first && mock.after === 'never') {
    reject(first, `\`${first}\` has no effect on an answer that never comes.`);
  } else if (action.kind === 'return') {
    report({
      code: 'invalid-test',
      at: keyPlace(place),
      message: `\`${id}\` is a \`return\`, which cannot be mocked.`,
    });
  } else if (mock.arm !== undefined && action.kind !== 'split') {
    reject('arm', `Only a \`split\` has arms to pin, and \`${id}\` is none.`);
  } else if (mock.arm !== undefined && action.kind === 'split') {
    const arms = action.steps.filter((arm) => !arm.disabled).map((arm) => arm.id);
    if (arms.includes(mock.arm)) return;
    const message = `Expected an arm of \`${id}\` that is enabled (${listChoices(arms)}), but found \`${mock.arm}\`.`;
    report({ code: 'unknown-step', at: childPlace(place, 'arm'), message, ...didYouMean(mock.arm, arms) });
  }
}

function checkExpectation(expect: Expectation, place: Place, find: StepFinder, report: Reporter): void {
  const { status, error, output, calls = {} } = expect;
  const reject = (at: Place, message: string): void => report({ code: 'invalid-test', at, message });
  const findStep = (address: string, at: Place): void => {
    const step = find(address, at);
    if (step && isModelStep(step)) reject(at, `\`${address}\` is a model, which only \`mocks\` and \`told\` can name.`);
  };
  for (const key of ['ran', 'skipped', 'order'] as const) {
    expect[key]?.forEach((address, index) => void findStep(address, childPlace(place, key, index)));
  }
  if (typeof error === 'object' && error.step !== undefined) findStep(error.step, childPlace(place, 'error', 'step'));
  for (const address of Object.keys(expect.told ?? {})) {
    const at = keyPlace(childPlace(place, 'told', address));
    const step = find(address, at);
    if (step && !isModelStep(step)) reject(at, `\`${address}\` is no model. Name \`model\` or \`STEP/model\`.`);
  }
  for (const address of Object.keys(calls)) {
    const at = keyPlace(childPlace(place, 'calls', address));
    const kind = find(address, at)?.action.kind;
    if (kind && kind !== 'call') reject(at, `\`${address}\` calls nothing, so it has no arguments.`);
  }
  if (error !== undefined && (status === 'completed' || status === 'waiting')) {
    reject(keyPlace(childPlace(place, 'error')), `A run that is ${status} has no error.`);
  } else if (output !== undefined && (error !== undefined || (status ?? 'completed') !== 'completed')) {
    reject(keyPlace(childPlace(place, 'output')), 'Only a run that completes has an output.');
  }
}
