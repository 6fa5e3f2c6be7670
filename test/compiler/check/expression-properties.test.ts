import fc from 'fast-check';
import { expect, test } from 'vitest';
import { typeOfExpr } from '../../../src/compiler/check/expression/index.ts';
import { ExpressionError } from '../../../src/expr/error.ts';
import { evaluate } from '../../../src/expr/evaluate.ts';
import { FUNCTIONS, METHODS } from '../../../src/expr/functions/table.ts';
import { showExpr } from '../../../src/expr/show.ts';
import { visitExpr } from '../../../src/expr/tree.ts';
import { isObject } from '../../../src/expr/value.ts';
import { validateWithDefaults } from '../../../src/schema/validate.ts';
import { hasKind, isInteger, literalOf, membersOf, showType } from '../../../src/types/index.ts';
import { check, INPUT, parse, parseYamlValue, SCOPE, scopeOf } from '../../support/expression.ts';
import { expressions, guardedUses, inputs } from '../../support/expression-arbitraries.ts';

const seed = Number(process.env.SEED ?? 2027);
const numRuns = Number(process.env.RUNS ?? 3000);
const INPUTS = fc.sample(inputs, { seed, numRuns: 25 });

/** Undefined where a value is out of range, as in `1 / 0`. A type error is thrown. */
function outcome(expr, input) {
  try {
    return { value: evaluate(expr, scopeOf(input)) };
  } catch (error) {
    if (!(error instanceof ExpressionError) || error.message.includes(': expected ')) throw error;
    return undefined;
  }
}

function holds(type, value) {
  return membersOf(type).some((member) => {
    if (member.kind === 'unknown') return value !== undefined;
    if (member.kind === 'absent') return value === undefined;
    if (member.kind === 'null') return value === null;
    if (member.kind === 'list') {
      if (!Array.isArray(value) || value.length < (member.minItems ?? 0)) return false;
      return value.every((item, at) => item !== undefined && holds(member.prefix?.[at] ?? member.item, item));
    }
    if (member.kind === 'object') {
      if (!isObject(value)) return false;
      const own = new Map(Object.entries(value));
      const others = [...own].filter(([name]) => !member.fields.has(name));
      if (![...member.fields].every(([name, field]) => holds(field, own.get(name)))) return false;
      return others.every(([, other]) => (member.rest ? holds(member.rest, other) : member.inexact));
    }
    if (typeof value !== member.kind || (literalOf(member) ?? value) !== value) return false;
    return !isInteger(member) || Number.isInteger(value);
  });
}

/** Whether a documented difference from JavaScript may show: equality by value, or absent inside a list or object. */
function mayDepart({ expr, types }) {
  const may = (node, ...kinds) => types.has(node) && kinds.some((kind) => hasKind(types.get(node), kind));
  const loose = (node) => node.t !== 'literal' && may(node, 'list', 'object', 'unknown', 'absent', 'null');
  let departs = false;
  visitExpr(expr, (node) => {
    const inner = node.items ?? node.entries?.map((entry) => entry.value) ?? (node.t === 'arrow' ? [node.body] : []);
    departs ||= inner.some((part) => may(part, 'absent'));
    departs ||= /^[=!]=$/.test(node.op) && loose(node.left) && loose(node.right);
    departs ||= /^[=!]=$/.test(node.op) && [node.left, node.right].some((side) => side.name === 'undefined');
    departs ||= /includes|ndexOf/.test(node.name) && node.args.some(loose);
  });
  return departs;
}

test('the generated inputs are valid', () => {
  for (const input of INPUTS) expect(validateWithDefaults(INPUT, input)).toMatchObject({ value: input });
});

test.each([
  ['any expression', expressions, 0.5],
  ['a use under a guard', guardedUses, 0.2],
])('%s that passes the checker raises no type error, and its value has the inferred type', (_name, sources, least) => {
  let passed = 0;
  fc.assert(
    fc.property(sources, (source) => {
      const { expr, type, types, findings } = check(source);
      if (findings.length > 0) return;
      passed++;
      if ([...types.values()].some(({ kind }) => kind === 'error')) throw new Error('A mistake was not reported');
      for (const input of INPUTS) {
        const result = outcome(expr, input);
        if (result && !holds(type, result.value)) throw new Error(`${JSON.stringify(result)} is no ${showType(type)}`);
      }
    }),
    { seed, numRuns },
  );
  expect(passed / numRuns).toBeGreaterThan(least);
  expect(passed / numRuns).toBeLessThan(0.9);
});

test('the evaluator agrees with Node on well-typed expressions, in every function of the table', () => {
  const called = new Set();
  let compared = 0;
  // JavaScript's objects inherit `__proto__`, where ours have only data.
  const safe = INPUTS.map((input) => JSON.parse(JSON.stringify(input).replaceAll('__proto__', 'b')));
  fc.assert(
    fc.property(expressions, (source) => {
      const checked = check(source);
      if (checked.findings.length > 0 || mayDepart(checked) || /[=!]== \(null\)|\(null\) [=!]==/.test(source)) return;
      const inNode = new Function('input', 'reveal', `return (${source})`);
      for (const input of safe) {
        const result = outcome(checked.expr, input);
        if (!result) continue;
        compared++;
        const [ours, theirs] = [result.value, inNode(input, (value) => value)].map((value) => JSON.stringify(value));
        if (ours !== theirs) throw new Error(`We give ${ours}, Node ${theirs}`);
      }
      visitExpr(checked.expr, (node) => node.args && called.add(node.name));
    }),
    { seed, numRuns: numRuns * 2 },
  );
  const table = [FUNCTIONS, ...Object.values(METHODS)].flatMap((rows) => [...rows.keys()]);
  expect(table.filter((name) => !called.has(name))).toEqual([]);
  expect(compared).toBeGreaterThan(numRuns * 10);
});

test('printing and parsing gives the same tree', () => {
  const strings = fc.string({ unit: fc.constantFrom(...'a\\\'"`${}\n\r\u2028😀', '\ud800') });
  const quoted = strings.map((text) => JSON.stringify(text)).map((text) => `({ ${text}: \`\${${text}}\` })[${text}]`);
  fc.assert(
    fc.property(fc.oneof(expressions, quoted), (source) => {
      const first = parseYamlValue(`\${{ ${source} }}`);
      expect(first.findings).toEqual([]);
      expect(parseYamlValue(`\${{ ${showExpr(first.expr)} }}`).expr).toEqual(first.expr);
    }),
    { seed, numRuns },
  );
  fc.assert(
    fc.property(strings, (text) => {
      const template = { t: 'template', parts: [`${text}.`, { t: 'name', name: 'x' }] };
      expect(parseYamlValue(`\${{ ${showExpr(template)} }}`).expr).toEqual(template);
    }),
    { seed },
  );
});

test('arbitrary text gives findings inside it, never a crash', () => {
  const tokens =
    `\${{ }} { } ( ) [ ] . ?. ... , : ? ?? => = - ! ' " \` \${ $ / \\ # input steps .s .ns .map .reduce Math .max x 1
    typeof in and async new function class yield await super import this null`.split(/\s+/);
  const noise = fc.array(fc.oneof(fc.constantFrom(...tokens, ' ', '\n'), fc.string({ unit: 'binary', maxLength: 1 })));
  const damaged = fc
    .tuple(expressions, fc.nat(), fc.nat(4), fc.constantFrom('', ...tokens))
    .map(
      ([source, at, cut, token]) =>
        source.slice(0, at % source.length) + token + source.slice((at % source.length) + cut),
    );
  fc.assert(
    fc.property(
      fc.oneof(
        noise.map((parts) => parts.join('')),
        damaged,
      ),
      (text) => {
        for (const [parser, source] of [
          [parse, text],
          [parseYamlValue, `a \${{ ${text} }}`],
        ]) {
          const { expr, findings, context } = parser(source);
          const type = typeOfExpr(expr, SCOPE, context);
          if (type.kind === 'error') expect(findings).not.toEqual([]);
          for (const { at } of findings) expect(at.span[0] <= at.span[1] && at.span[1] <= source.length).toBe(true);
        }
      },
    ),
    { seed, numRuns },
  );
});
