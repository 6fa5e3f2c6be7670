// Reads the messages of a test, each of which may have expectations of its own.
import type { Expectation, TestCase, TestMessage } from './format/test.ts';

/** Returns a test's messages in their long form. */
export function messagesOf({ messages = [] }: Pick<TestCase, 'messages'>): TestMessage[] {
  return messages.map((message) => (typeof message === 'string' ? { text: message } : message));
}

/** Lists each `expect` of a test with its path in the test: first the test's own, and then those of its messages. */
export function expectationsOf(test: TestCase): [Expectation, (string | number)[]][] {
  // An invalid message leaves a hole in the list, which `flatMap` skips.
  const ofMessages = messagesOf(test).flatMap(({ expect = {} }, index): [Expectation, (string | number)[]][] => [
    [expect, ['messages', index, 'expect']],
  ]);
  return [[test.expect ?? {}, ['expect']], ...ofMessages];
}
