import { expect, test } from 'vitest';
import { AnswerText } from '../../../src/runtime/models/client/answer-text.ts';

test.each([
  ['  Plain < text <thin', '  Plain < text <thin'],
  ['\n<think>a</b></think>\n\nYes.', 'Yes.'],
  ['<think>a</think><think>b</think> Yes.', 'Yes.'],
  ['Well, <think>a</think>yes.', 'Well, yes.'],
  ['<think>Never closed', ''],
  ['Write <think> first.', 'Write <think> first.'],
  ['Use `<think>` and `</think>`.', 'Use `<think>` and `</think>`.'],
  ['{"tag": "<think>a</think>"}', '{"tag": "<think>a</think>"}'],
])('%j gives %j, however it is cut into pieces', (text, answer) => {
  for (let size = 1; size <= text.length; size++) {
    const deltas = [];
    const reader = new AnswerText((delta) => deltas.push(delta), false);
    for (let at = 0; at < text.length; at += size) reader.add(text.slice(at, at + size));
    expect([reader.end(true), deltas.join('')]).toEqual([answer, answer]);
  }
});

test('a model that was expected to reason first, and did not, keeps its answer', () => {
  const reader = new AnswerText(undefined, true);
  reader.add('Yes.');
  expect([reader.end(true), reader.startedInReasoning]).toEqual(['Yes.', false]);
});
