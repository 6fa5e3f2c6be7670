// The YAML format of a NAME.eval.yaml file.
import { type Static, Type } from '@sinclair/typebox';
import { Anything, either, listOf, mapOf, mapping, optional, required, Steps, Text } from './parts.ts';
import type { RawStep } from './step.ts';
import { TestFormat } from './test.ts';

const MAX_REPEAT = 100;

const { input, conversation, mocks, run } = TestFormat.properties;

export const CaseFormat = mapping('a case', {
  name: optional(Text, 'What reports call it. Default: its line or its number.'),
  input,
  messages: optional(listOf(Text), 'For a chat: what the user writes. The last reply is scored.'),
  conversation,
  expected: optional(Anything, 'What scores read as `case.expected`.'),
  mocks: optional(mocks, "Mocks that add to the evaluation's, or replace them."),
  run,
});

const CaseFile = mapping('a case file', {
  file: required(Text, 'A .jsonl, .csv or .tsv file, relative to this file.'),
});

export const EvaluationFormat = mapping('an evaluation', {
  cases: required(either(listOf(CaseFormat), CaseFile), 'The cases, or the file that holds them.'),
  repeat: optional(Type.Integer({ minimum: 1, maximum: MAX_REPEAT }), 'How often each case runs. Default: 1.'),
  mocks,
  live: optional(Type.Array(Text), 'The read tools that really run. Any other call needs a mock.'),
  scores: required(Steps, 'Steps that read `case`, `result` and `calls`, and give a boolean or a number from 0 to 1.'),
  require: optional(mapOf(Type.Number({ minimum: 0, maximum: 1 })), "By score's id: the lowest mean that passes."),
});

export type EvaluationCase = Static<typeof CaseFormat>;
export type RawEvaluation = Omit<Static<typeof EvaluationFormat>, 'scores'> & { scores: RawStep[] };
