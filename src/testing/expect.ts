// Compares a simulated run with the `expect` section of its test.
import type { Place } from '../compiler/index.ts';
import { childPlace, keyPlace } from '../compiler/index.ts';
import type { Failure } from '../engine/outcome.ts';
import { isObject, type Json, ownField, type Value } from '../expr/value.ts';
import { showDuration } from '../plan/duration.ts';
import type { Expectation, TestCase } from '../plan/format/test.ts';
import { messagesOf } from '../plan/test-messages.ts';
import { pluralize, shortenAddress } from '../plan/wording.ts';
import { showPath } from '../types/index.ts';
import { delayOf } from './mock-result.ts';
import {
  type AttemptStart,
  attemptStartOf,
  attemptsByAddress,
  type MockProblem,
  type SimulationTrace,
  statusOf,
} from './trace.ts';

/** One reason why a test failed. */
export interface TestFailure {
  code: 'expectation' | 'missing-mock' | 'invalid-mock';
  at: Place;
  message: string;
  hint?: string;
  expected?: Json;
  found?: Json;
}

const LONGEST_VALUE = 400;

/** Lists how a simulation differs from what the test at `place` expects. */
export function checkTest(test: TestCase, trace: SimulationTrace, place: Place): TestFailure[] {
  if (trace.mockProblem) return [mockProblemFailure(trace.mockProblem, place)];
  const { expect = {} } = test;
  const { messages: traces } = trace;
  if (!traces) return checkExpectations(expect, trace, place, childPlace(place, 'name'));
  // The test's own `expect` or that of the last message may say how the last run ends. The other then has no default.
  const withoutDefault = (one: Expectation): Expectation =>
    statesEnding(one) ? one : { ...one, status: statusOf(trace) };
  for (const [index, { expect: own = {} }] of messagesOf(test).entries()) {
    const at = childPlace(place, 'messages', index);
    const expected = index === traces.length - 1 && statesEnding(expect) ? withoutDefault(own) : own;
    const failures = checkExpectations(expected, traces[index] as SimulationTrace, at, at);
    // What goes wrong with later messages may only follow from this.
    if (failures.length > 0) return failures;
  }
  return checkExpectations(withoutDefault(expect), trace, place, childPlace(place, 'name'));
}

function statesEnding({ status, error, output }: Expectation): boolean {
  return status !== undefined || error !== undefined || output !== undefined;
}

/**
 * Lists how a run differs from the `expect` of the test or message at `owner`. If the run's status is wrong, only that
 * is reported, because the other differences follow from it. That is at `heading` if the status is only the default.
 */
function checkExpectations(expect: Expectation, trace: SimulationTrace, owner: Place, heading: Place): TestFailure[] {
  const at = childPlace(owner, 'expect');
  const { ending } = trace;
  const status = expect.status ?? (expect.error === undefined ? 'completed' : 'failed');
  if (statusOf(trace) !== status) {
    const key = (['status', 'error'] as const).find((one) => expect[one] !== undefined);
    const message = `Expected the status ${status}, but ${describeEnding(trace)}`;
    return [expectationFailure(key ? childPlace(at, key) : heading, message, status, statusOf(trace))];
  }
  const starts = attemptsByAddress(trace.events);
  return [
    ...(ending?.status === 'completed'
      ? compare('output', expect.output, ending.output, childPlace(at, 'output'))
      : []),
    ...(ending && 'error' in ending ? checkError(expect.error, ending.error, childPlace(at, 'error')) : []),
    ...checkReply(expect.reply, trace.reply ?? '', childPlace(at, 'reply')),
    ...compare('state', expect.state, trace.state, childPlace(at, 'state')),
    ...checkStepsRun(expect, trace, starts, at),
    ...Object.entries(expect.calls ?? {}).flatMap(([address, expected]) =>
      checkCalls(address, expected, starts.get(address) ?? [], childPlace(at, 'calls', address)),
    ),
    ...checkTold(expect.told, trace, childPlace(at, 'told')),
    ...checkElapsed(expect.elapsed, trace.elapsed, childPlace(at, 'elapsed')),
  ];
}

function expectationFailure(at: Place, message: string, expected: Json, found: Value): TestFailure {
  return { code: 'expectation', at, message, expected, found };
}

export function mockProblemFailure(mockProblem: MockProblem, test: Place): TestFailure {
  const { address } = mockProblem.site;
  const at = keyPlace(childPlace(test, 'mocks', address));
  switch (mockProblem.kind) {
    case 'unmocked': {
      const message = `The run reached \`${address}\`, which ${mockProblem.stepDescription} and has no mock.`;
      return {
        code: 'missing-mock',
        at: childPlace(test, 'name'),
        message,
        hint: `Under \`mocks\`, add \`${address}: { output: … }\`.`,
      };
    }
    case 'used-up': {
      const message = `\`${address}\` needs mock number ${mockProblem.count + 1}, but its list has only ${mockProblem.count}.`;
      return { code: 'missing-mock', at, message, hint: 'A single mock, in place of a list, answers every call.' };
    }
    case 'invalid':
      return invalidMockFailure(address, mockProblem.problem, at);
  }
}

export function invalidMockFailure(address: string, problem: string, at: Place): TestFailure {
  return { code: 'invalid-mock', at, message: `\`${address}\` cannot give this output: ${problem}` };
}

function describeEnding({ ending }: SimulationTrace): string {
  if (!ending) return 'the run waits for an answer that never comes.';
  if (ending.status === 'completed') return `the run completed with ${show(ending.output)}.`;
  if (ending.status === 'cancelled') return 'the run was cancelled.';
  const { code, step, message } = ending.error;
  return `the run failed${step ? ` at \`${shortenAddress(step)}\`` : ''} with ${code}: ${message}`;
}

function compare(subject: string, expected: Value, found: Value, at: Place, suffix = ''): TestFailure[] {
  if (expected === undefined) return [];
  return differences(expected, found).map((difference) => {
    const what = showPath([subject, ...difference.path]) + suffix;
    const [expectedText, foundText] = showPair(difference.expected, difference.found);
    const message = `Expected ${what} to be ${expectedText}, but found ${foundText}.`;
    return expectationFailure(childPlace(at, ...difference.path), message, difference.expected, difference.found);
  });
}

function checkReply(expected: Expectation['reply'], reply: string, at: Place): TestFailure[] {
  if (!Array.isArray(expected)) return compare('reply', expected, reply, at);
  return expected.flatMap((part, index) => {
    const message = `Expected reply to contain ${show(part)}, but found ${show(reply)}.`;
    return reply.includes(part) ? [] : expectationFailure(childPlace(at, index), message, part, reply);
  });
}

function checkError(expected: Expectation['error'], error: Failure, at: Place): TestFailure[] {
  if (expected === undefined) return [];
  if (typeof expected === 'string') {
    const message = `Expected the error ${expected}, but found ${error.code}: ${error.message}`;
    return expected === error.code ? [] : [expectationFailure(at, message, expected, error.code)];
  }
  const { message: part, ...exact } = expected;
  const failures = compare('error', exact, error as unknown as Json, at);
  if (part === undefined || error.message.includes(part)) return failures;
  const message = `Expected error.message to contain ${show(part)}, but found ${show(error.message)}.`;
  return [...failures, expectationFailure(childPlace(at, 'message'), message, part, error.message)];
}

function checkStepsRun(
  expect: Expectation,
  { events }: SimulationTrace,
  starts: Map<string, AttemptStart[]>,
  at: Place,
): TestFailure[] {
  const failures: TestFailure[] = [];
  expect.ran?.forEach((address, index) => {
    if (starts.has(address)) return;
    const wasSkipped = events.some((event) => event.type === 'skipped' && event.site.address === address);
    const found = wasSkipped ? 'skipped' : 'not reached';
    failures.push(
      expectationFailure(
        childPlace(at, 'ran', index),
        `Expected \`${address}\` to run, but it was ${found}.`,
        'ran',
        found,
      ),
    );
  });
  expect.skipped?.forEach((address, index) => {
    const message = `Expected \`${address}\` not to run, but it did.`;
    if (starts.has(address))
      failures.push(expectationFailure(childPlace(at, 'skipped', index), message, 'skipped', 'ran'));
  });
  const { order } = expect;
  if (!order) return failures;
  const found = events
    .flatMap((event) => attemptStartOf(event)?.site.address ?? [])
    .filter((address) => order.includes(address));
  const matched = found.reduce((count, address) => count + Number(address === order[count]), 0);
  const message = `Expected the order ${show(order)}, but found ${show(found)}.`;
  return matched === order.length
    ? failures
    : [...failures, expectationFailure(childPlace(at, 'order', matched), message, order, found)];
}

function checkCalls(address: string, expected: Json, starts: AttemptStart[], at: Place): TestFailure[] {
  const calls = starts.filter((start) => start.input !== undefined);
  const isList = Array.isArray(expected);
  if (isList ? expected.length !== calls.length : calls.length === 0) {
    const count = isList ? expected.length : 1;
    const message = `Expected ${pluralize(count, 'call')} by \`${address}\`, but found ${calls.length}.`;
    return [expectationFailure(keyPlace(at), message, count, calls.length)];
  }
  for (const [index, { input }] of calls.entries()) {
    const suffix = ` in ${calls.length > 1 ? `call ${index + 1}` : 'the call'} by \`${address}\``;
    const failures = compare(
      'input',
      isList ? expected[index] : expected,
      input,
      isList ? childPlace(at, index) : at,
      suffix,
    );
    if (failures.length > 0) return failures;
  }
  return [];
}

function checkTold(
  expected: Expectation['told'] = {},
  { textsSentToModels }: SimulationTrace,
  at: Place,
): TestFailure[] {
  return Object.entries(expected).flatMap(([address, parts]) => {
    const texts = [...(textsSentToModels.get(address) ?? [])].filter((text) => text !== '');
    return parts.flatMap((part, index) => {
      if (texts.some((text) => text.includes(part))) return [];
      const message = `Expected \`${address}\` to be told ${show(part)}, but it was told ${show(texts)}.`;
      return expectationFailure(childPlace(at, address, index), message, part, texts);
    });
  });
}

function checkElapsed(expected: string | undefined, elapsed: number, at: Place): TestFailure[] {
  if (expected === undefined || delayOf(expected) === elapsed) return [];
  const found = showDuration(elapsed);
  return [expectationFailure(at, `Expected the run to take ${expected}, but it took ${found}.`, expected, found)];
}

function show(value: Value, from = 0): string {
  const text = value === undefined ? 'nothing' : JSON.stringify(value);
  const end = from + LONGEST_VALUE;
  return `${from > 0 ? '…' : ''}${text.slice(from, end)}${text.length > end ? '…' : ''}`;
}

/** Shows two values. Long ones are truncated so that their first difference is visible. */
function showPair(expected: Json, found: Value): [string, string] {
  const [a, b] = [JSON.stringify(expected), JSON.stringify(found) ?? ''];
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const from = same < LONGEST_VALUE / 2 ? 0 : same - LONGEST_VALUE / 4;
  return [show(expected, from), show(found, from)];
}

interface ValueDifference {
  path: (string | number)[];
  expected: Json;
  found: Value;
}

/**
 * Finds where a value differs from the expected one. Objects are compared only on the expected keys, lists item by
 * item, and an expected null also matches a missing value.
 */
export function differences(expected: Json, found: Value, path: ValueDifference['path'] = []): ValueDifference[] {
  if (isObject(expected) && isObject(found)) {
    return Object.entries(expected).flatMap(([key, inner]) => differences(inner, ownField(found, key), [...path, key]));
  }
  if (Array.isArray(expected) && Array.isArray(found) && expected.length === found.length) {
    return expected.flatMap((item, index) => differences(item, found[index], [...path, index]));
  }
  return expected === (found ?? null) ? [] : [{ path, expected, found }];
}
