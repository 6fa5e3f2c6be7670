// Files of cases, as people save them.
import { describe, expect, test } from 'vitest';
import { write } from '../support/command.ts';
import { answerWith, evaluated } from '../support/evaluation.ts';

const withFile = (name, text, evaluation, files) =>
  evaluated({ cases: { file: `./${name}` }, ...evaluation }, { [`agents/${name}`]: text, ...files });

const QUESTIONS = ['Où, "vraiment"?\n東京', '42'];
const QUOTED = '"Où, ""vraiment""?\n東京"';
const JSON_LINES = QUESTIONS.map((question) => JSON.stringify({ input: { question }, expected: question.slice(-2) }));

test.each([
  ['a.jsonl', JSON_LINES.join('\n')],
  ['a.JSONL', `\uFEFF${JSON_LINES.join('\r\n \r\n')}\r\n`],
  ['a.csv', `question,expected\n${QUOTED},東京\n42,42`],
  ['a.csv', `\uFEFF Question , EXPECTED,x-note,\n\n${QUOTED},東京,why,\n,,,\n42,42,,\n,,,\n`.replaceAll('\n', '\r\n')],
  ['a.csv', `"input.question";"expected"\r${QUOTED};東京\r42;42\r`],
  ['a.csv', `sep=|\nquestion|expected\n${QUOTED}|東京\n42|42\n`],
  ['a.csv', `question, expected\n${QUOTED} , 東京\n 42, "42" \n`],
  ['a.tsv', `x-note\tquestion\tx-more\texpected\n\t${QUOTED}\t\t東京 \n\t42\t \t42\n`],
  ['a.tsv', `\nexpected\tquestion\n東京\t${QUOTED}\n42\t42\n`],
])('%s gives the same cases as %j', async (name, text) => {
  const requests = answerWith((question) => question);
  const { json, stderr } = await withFile(name, text).run('eval', '--json', '--concurrency', '1');
  expect(json.evals?.[0], stderr).toMatchObject({ cases: 2, errors: 0, scores: { correct: { mean: 1 } } });
  expect(requests.map(({ messages }) => messages.at(-1).content)).toEqual(QUESTIONS);
});

test("cells get their types from the input's schema, and `expected` from its column", async () => {
  const properties = { code: { type: 'string' }, count: { type: 'integer' }, urgent: { type: 'boolean' } };
  const agent = { input: { type: 'object', properties }, prompt: '${{ JSON.stringify(input) }}' };
  const scores = [
    {
      id: 'typed',
      value:
        "${{ case.expected.pays && case.expected.sum > 1 && case.expected.words.includes('a') && run.user == '7' }}",
    },
  ];
  const text =
    'name,code,count,urgent,run.user,expected.pays,expected.sum,expected.words\n1,007,3,TRUE,7,True,1.5,"[""a""]"';
  const requests = answerWith(() => 'Done.');
  const { json } = await withFile('a.csv', text, { scores }, { 'agents/ask.yaml': agent }).run('eval', '--json');
  expect(json.evals[0].scores.typed.mean).toBe(1);
  expect(requests[0].messages.at(-1).content).toBe('{"code":"007","count":3,"urgent":true}');
});

describe('a bad row is named by its line before any model is asked', () => {
  const GOOD = '{"input": {"question": "a"}, "expected": "a"}\n\n{"input": {"question": "b"}, "expected": "b"}\n';
  const TABLE = 'question,expected\n"two\nlines",a\nb,b\n';
  test.each([
    ['a.jsonl', `${GOOD}{"input": {"question": "c"},`, 4, /cannot be read/],
    ['a.jsonl', `${GOOD}["c"]`, 4, /Expected .*found a list/],
    ['a.jsonl', `${GOOD}{"input": {"question": "c"}, "expceted": "c"}`, 4, /expceted/],
    ['a.jsonl', `${GOOD}{"input": {"question": 3}, "expected": "c"}`, 4, /does not accept this input: question/],
    ['a.jsonl', `${GOOD}{"input": {"question": "c"}}`, 4, /`expected` is missing here, and text in most cases/],
    [
      'a.jsonl',
      `${GOOD}{"input": {"question": "c"}, "expected": {"a": 1}}`,
      4,
      /`expected` is an object with \{ a \} here/,
    ],
    ['a.jsonl', `${GOOD}{"input": {"question": "c"}, "expected": "c", "mocks": {"pay": {}}}`, 4, /no step `pay`/],
    ['a.jsonl', `${GOOD}{"messages": ["c"], "expected": "c"}`, 4, /needs `chat`/],
    ['a.jsonl', '\n', 1, /no cases/],
    ['a.csv', `${TABLE}c, with a comma,c\n`, 5, /3 cells, but the first row has 2/],
    ['a.csv', `${TABLE}"c,c\nd,d\n`, 5, /never closed/],
    ['a.csv', `${TABLE}a 5" disk,c\n`, 5, /stray quote/],
    ['a.csv', `${TABLE}c,\n`, 5, /`expected` is missing here/],
    ['a.csv', `${TABLE},c\n`, 5, /does not accept this input: question/],
    ['a.csv', 'question;expected.sum\na;1\nb;2\nc;1,5\n', 4, /holds numbers.*"1,5"/],
    ['a.csv', '\nquestoin,expected\na,a\n', 2, /no `questoin`/],
    ['a.csv', 'question,input.question\na,a\n', 1, /give the same value/],
    ['a.csv', 'question,expected\n', 1, /no cases/],
    ['a.csv', Buffer.from('\uFEFFquestion\ta', 'utf16le'), 1, /not UTF-8/],
  ])('%s: %j', async (name, text, line, message) => {
    const requests = answerWith(() => 'Paid.');
    const { code, json } = await withFile(name, text).run('eval', '--json');
    expect(json.diagnostics).toMatchObject([{ file: `agents/${name}`, line, message: expect.stringMatching(message) }]);
    expect([code, requests]).toEqual([1, []]);
  });
});

test('an edit of the file is noticed although validation is cached', async () => {
  const { run, directory } = withFile('a.csv', 'question,expected\na,a\n');
  expect((await run('validate')).code).toBe(0);
  write(directory, { 'agents/a.csv': 'question,expected\na,a,a\n' });
  expect((await run('validate')).code).toBe(1);
});
