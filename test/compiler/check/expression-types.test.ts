import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { checkCondition, TypeScope, typeOfExpr } from '../../../src/compiler/check/expression/index.ts';
import { FUNCTIONS, METHODS } from '../../../src/expr/functions/table.ts';
import { orAbsent, STRING, showType } from '../../../src/types/index.ts';
import { check, parse } from '../../support/expression.ts';

test.each([
  ['input.i * 2 - input.ns.length', 'integer'],
  ['input.i / 2', 'number'],
  ['input.n-input.i', 'number'],
  ['input.user?.name.trim()', 'string | absent'],
  ['input.s?.length ?? 0', 'integer'],
  ['input.ns[0]', 'integer | absent'],
  ["input.s.split('@')[0]", 'string'],
  ['input.pair[1]', 'integer'],
  ['input.either.ok', 'string | absent'],
  ['{ low: 1, high: 2 }[input.level]', '1 | 2'],
  ['{ low: 1 }[input.level]', '1 | absent'],
  ['input.users.map(u => u.age)', '(integer | null)[]'],
  ['input.users.filter(u => u.age != null).map(u => u.age + 1)', 'integer[]'],
  ["[input.shape].find(s => s.kind == 'circle')?.r", 'integer | absent'],
  ['input.ns.reduce((sum, n) => sum + n / 2, 0)', 'number'],
  ['input.ss.reduce((by, s) => ({ ...by, [s]: [...(by[s] ?? []), s] }), {})[input.s]', 'string[] | absent'],
  ['Object.values(input.counts)', 'integer[]'],
  ['Object.values(input.open)', 'unknown[]'],
  ['{ ...input.open, age: 1 }.age', '1'],
  ['{ age: 1, ...input.open }.age', 'unknown'],
  ["{ name: 'x', ...input.shut }.name", 'string'],
  ['reveal(input.s)', 'string'],
  ["input.os == null ? '' : input.os", 'string'],
  ["input.level == 'low' ? 'high' : input.level", '"high"'],
  ["input.shape.kind != 'circle' ? input.shape.text : ''", 'string'],
  ["input.user?.name == 'x' ? input.user.name : 'x'", '"x"'],
  ["typeof input.mixed == 'number' ? input.mixed : input.mixed.length", 'number'],
  ["typeof input.any == 'string' ? input.any : ''", 'string'],
  ["Array.isArray(input.mixed) ? input.mixed.join() : ''", 'string'],
  ["'ok' in input.either ? input.either.ok.length : input.either.code", 'integer'],
  ['input.s in input.counts ? input.counts[input.s] : 0', 'integer'],
  ['!(input.on == null || input.os == null) ? input.on + input.os.length : 0', 'number'],
  ["input.os == 'a' || input.os == 'b' ? input.os : 'a'", '"a" | "b"'],
  ["['a', 'b'].includes(input.os) ? input.os : 'a'", '"a" | "b"'],
  ['input.ns.length > 1 ? input.ns[1] + input.ns[input.ns.length - 1] : 0', 'integer'],
  ['input.ns.length == 0 ? 0 : input.ns.at(-1)', 'integer'],
  ["(input.ol?.length ?? 0) > 0 ? input.ol[0] : ''", 'string'],
  ["input.users[0]?.age != null ? input.users[0].name : ''", 'string'],
  ['input.on != null ? input.ns.map(n => n + input.on) : input.ns.map(n => n / 2)[0]', 'number[] | number | absent'],
])('%s is %s', (source, expected) => {
  const { type, findings } = check(source);
  expect(findings).toEqual([]);
  expect(showType(type).split(' | ').sort()).toEqual(expected.split(' | ').sort());
});

test.each([
  ['inputs.s.trim() + 1', 'unknown-name', 'inputs', 'input'],
  ['my_step.total', 'unknown-name', 'my_step', 'steps.my_step'],
  ['Math.PI', 'unknown-name', 'Math'],
  ['steps.my_stpe.total', 'unknown-step', 'steps.my_stpe', 'steps.my_step'],
  ['steps.my-step.total > 1', 'invalid-expression', 'steps.my-step', 'steps.my_step'],
  ['input.first-name.length', 'invalid-expression', 'input.first-name', "input['first-name']"],
  ['steps.my_step.outputs.total', 'unknown-field', 'outputs'],
  ['input.levle.length > 1 && true', 'unknown-field', 'levle', 'level'],
  ["input['levle']", 'unknown-field', "'levle'", "'level'"],
  ["'nmae' in input.open", 'unknown-field', "'nmae'", "'name'"],
  ['input.ss.size', 'unknown-field', 'size', 'length'],
  ['input.shape.r', 'unknown-field', 'r'],
  ["'r' in input.shape ? input.shape.r : 0", 'unknown-field', 'r'],
  ['input.s == null ? input.nope : 1', 'unknown-field', 'nope'],
  ['input.ss.sort()', 'unknown-function', 'sort', 'toSorted'],
  ['Math.mx(1)', 'unknown-function', 'Math.mx', 'Math.max'],
  ['input.mixed.trim()', 'unknown-function', 'trim'],
  ['input.user.name.length', 'possibly-absent', 'input.user'],
  ['`${input.nullable}`', 'possibly-absent', 'input.nullable'],
  ['input.ns.length > 0 ? input.ns[1] + 1 : 0', 'possibly-absent', 'input.ns[1]'],
  ['input.on != null || input.b ? input.on + 1 : 0', 'possibly-absent', 'input.on'],
  ['input.users.map(u => u.age == null ? 0 : input.users.map(u => u.age + 1))', 'possibly-absent', 'u.age'],
  ['!input.ob', 'possibly-absent', 'input.ob'],
  ['input.any?.name', 'untyped-value', 'input.any'],
  ['`${JSON.parse(input.s)}`', 'untyped-value', 'JSON.parse(input.s)'],
  ['Object.values(input.open).reduce((t, x) => [t[0] + x], [0])', 'untyped-value', 'x'],
  ["input.level == 'hgih'", 'impossible-comparison', "'hgih'", "'high'"],
  ["['low', 'hgih'].includes(input.level)", 'impossible-comparison', "'hgih'", "'high'"],
  ["typeof input.s != 'strnig'", 'impossible-comparison', "'strnig'", "'string'"],
  ["'1' == input.n", 'impossible-comparison', "'1'"],
  ["'n=' + input.n", 'type-mismatch', 'input.n', 'String(input.n)'],
  ['`${input.open}`', 'type-mismatch', 'input.open', 'JSON.stringify(input.open)'],
  ["input.os || 'x'", 'type-mismatch', "input.os || 'x'"],
  ["input.user && input.user.name == 'x'", 'type-mismatch', 'input.user'],
  ["'a' in input.ss", 'type-mismatch', 'input.ss'],
  ['input.ss[-1]', 'type-mismatch', '-1'],
  ['input.ns.toSorted()', 'type-mismatch', 'toSorted'],
  ['input.users.join()', 'type-mismatch', 'join'],
  ['input.ss.map(String)', 'type-mismatch', 'String'],
  ['input.ns.reduce((a, b) => a + b)', 'type-mismatch', 'reduce'],
  ['input.ns.reduce(a => [a], [])', 'type-mismatch', 'a => [a]'],
  [`${'input.ns.reduce(t => '.repeat(4)}1${', 0)'.repeat(4)}`, 'invalid-expression', 't => 1'],
])('%s gives one finding, %s', (source, code, token, replacement?) => {
  const found = check(source).findings.map((one) => [one.code, source.slice(...one.at.span), one.replacement]);
  expect(found).toEqual([[code, token, replacement]]);
});

test('guards do not multiply the work of checking', () => {
  const clauses = Array.from({ length: 90 }, (_, at) => `(input.on != ${at} || input.on != null && input.os != null)`);
  expect(check(`${clauses.join(' && ')} && input.on != null && input.on > 0`).findings).toEqual([]);
});

test('a guard on a step holds until the step is forgotten or a path without it joins', () => {
  const scope = TypeScope.of({}, { find: () => orAbsent(STRING), ids: () => [] });
  const guard = parse('steps.a != null');
  const { whenTrue, whenFalse } = checkCondition(guard.expr, scope, guard.context);
  const { expr, context } = parse('steps.a');
  const scopes = [whenTrue.forgetSteps(['b']), whenFalse, whenTrue.forgetSteps(['a']), whenTrue.join(scope)];
  const shown = scopes.map((one) => showType(typeOfExpr(expr, one, context)));
  expect(shown).toEqual(['string', 'absent', 'string | absent', 'string | absent']);
});

test('the docs list exactly the functions of the table, with their parameters', () => {
  const page = readFileSync(new URL('../../../docs/reference/expressions.md', import.meta.url), 'utf8');
  const tables = { Strings: METHODS.string, Lists: METHODS.list, Numbers: METHODS.number, 'Free functions': FUNCTIONS };
  for (const [heading, table] of Object.entries(tables)) {
    const section = page.split(`\n### ${heading}\n`)[1].split('\n#')[0];
    const cells = [...section.matchAll(/^\| (.*?) \|/gm)].map(([, cell]) => cell).join();
    const documented = [...cells.matchAll(/`([\w.]+)\((.*?)\)`/g)].map(
      ([, name, params]) => `${name}(${params.replace(/\w+/g, '_')})`,
    );
    const real = [...table].map(([name, { takes, optional = [], rest }]) => {
      const params = [...takes.map(() => '_'), ...optional.map(() => '_?'), ...(rest ? ['..._'] : [])];
      return `${name}(${params.join(', ')})`;
    });
    expect(documented.sort()).toEqual(real.sort());
  }
});
