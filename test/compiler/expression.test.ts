import { expect, test } from 'vitest';
import { evaluate } from '../../src/expr/evaluate.ts';
import { showExpr } from '../../src/expr/show.ts';
import { parse, parseYamlValue, scopeOf } from '../support/expression.ts';

test.each([
  ['plain { text }', 'plain { text }'],
  ['${{ input.n }}', 1],
  ['${{input.n}}\n', 1],
  ['${{\n  input.n\n  + 1\n}}\n\n', 2],
  [' ${{ input.n }}', ' 1'],
  ['${{ input.n }}${{ true }}\n', '1true\n'],
  ["${{ '}}' }} and ${{ `}}${input.n}` }}", '}} and }}1'],
  ['${{ { a: { b: input.n }}}}', { a: { b: 1 } }],
  ['$${{ input.n }} is ${{ input.n }}', '${{ input.n }} is 1'],
  ["${{ '$' }}${{ input.n }}", '$1'],
  ['Hello {{ name }}, ${HOME}', 'Hello {{ name }}, ${HOME}'],
  ["${{ '{{' }} input.n }}", '{{ input.n }}'],
  ['${{ input.größe + input.名前 }}', 5],
  ['${{ input.class ?? [1].map(package => package)[0] }}', 1],
  ['${{ 1e18 > 1_000 }}', true],
  [
    { a: ['${{ input.n }}', '${{ input.no }}'], b: '${{ input.no }}', 'k${{ input.n }}': 2 },
    { a: [1, null], k1: 2 },
  ],
])('the value %j', (value, expected) => {
  const { expr, findings } = parseYamlValue(value);
  expect(findings).toEqual([]);
  expect(evaluate(expr, scopeOf({ n: 1, größe: 2, 名前: 3 }))).toStrictEqual(expected);
});

test.each(['input.n === 1', '${{ input.n == 1 }}', ' ${{ (input.n == 1) }}\n', 'input.n\n  == 1\n'])(
  'the condition %j',
  (source) => {
    expect(showExpr(parse(source).expr)).toBe('input.n == 1');
  },
);

function refusal({ expr, findings, context }, source) {
  expect(findings).toHaveLength(1);
  expect(context.origins.isBroken(expr)).toBe(true);
  const [{ code, at, message, hint, replacement }] = findings;
  expect(code).toBe('invalid-expression');
  return { token: source.slice(...at.span), text: `${message} ${hint}`, replacement };
}

test.each([
  ['a and b', 'and', '`&&`', '&&'],
  ['(a or b)', 'or', '`||`', '||'],
  ['a && not b', 'not', '`!`', '!'],
  ['a is not None', 'is not', '`!=`', '!='],
  ['(a) = 1', '=', 'does not compare', '=='],
  ['a if b else c', 'if', 'condition ? a : b'],
  ['a | upper', '|', 'call a method'],
  ['a.0', '.0', 'in brackets'],
  ['a == ‘b’', '‘', 'straight quotes'],
  ['a +', '+', 'ends too early'],
  ['a // why', '//', 'comment'],
  ['a++', 'a++', 'changes nothing'],
  ['+a', '+', 'Number(text)'],
  ['new Date()', 'new Date()', 'no clock'],
  ['a.includes(/x/)', '/x/', 'regular expression'],
  ['a.map(x => { b: x })', '{ b: x }', 'in brackets'],
  ['a.map(([x]) => x)', '[x]', 'plain name'],
  ['a.map(steps => 1)', 'steps', 'cannot be the name'],
  ['[x => x]', 'x => x', 'argument of a method'],
  ["a['trim']()", "a['trim']", 'by its name'],
  ['steps[a]', 'steps', 'by its id'],
  ['[1, , 2]', '[1, , 2]', 'no item'],
  ["{ a: 1, 'a': 2 }", "'a'", 'twice'],
  ['a == 9007199254740993', '9007199254740993', 'exactly'],
  ['1e999', '1e999', 'exactly'],
  ['010', '010', 'start with 0'],
])('%s is refused', (source, token, words, replacement?) => {
  const inText = `Text \${{ 1 }} \${{ ${source} }}.`;
  for (const found of [refusal(parse(source), source), refusal(parseYamlValue(inText), inText)]) {
    expect(found).toEqual({ token, text: expect.stringContaining(words), replacement });
  }
});

test.each([
  ['${{ }}', 'empty'],
  ['${{ input.n }', 'not closed'],
  ['${{ input.n', 'not closed'],
  ['${{ input.n } and ${{ 1 }}', 'not closed'],
  ['${{ input.n + ${{ 1 }} }}', 'without `${{ }}`'],
  ['Dear {{ input.name }}', 'plain text'],
  ['Dear ${input.name}', 'plain text'],
])('the text %j is refused', (source, words) => {
  expect(refusal(parseYamlValue(source), source).text).toContain(words);
});

test.each(['${{ a }} && ${{ b }}', "a == '${{ b }}'"])('the condition %j is refused as text', (source) => {
  expect(refusal(parse(source), source).text).toContain('one expression');
});

test('an expression may be 10,000 characters long and 200 levels deep', () => {
  const quoted = (length) => `'${'x'.repeat(length - 2)}'`;
  const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;
  const problem = (source) => parseYamlValue(`\${{ ${source} }}`).findings[0]?.message;
  expect([problem(quoted(10_000)), problem(nested(200))]).toEqual([undefined, undefined]);
  for (const source of [quoted(10_001), quoted(1e6), `[${'1,'.repeat(1e5)}]`, `1${' + 1'.repeat(3000)}`]) {
    expect(problem(source)).toMatch(/10,000 characters|nested/);
  }
  for (const source of [nested(201), nested(4900), `${'!'.repeat(9000)}a`, `a${'.b'.repeat(4000)}`]) {
    expect(problem(source)).toContain('nested');
  }
});
