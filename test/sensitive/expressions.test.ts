import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { evaluate } from '../../src/expr/evaluate.ts';
import { maskSensitive, sensitivityOf } from '../../src/sensitive/index.ts';
import { $, compiled, expectLeaks, INPUT, post } from './support.ts';

const LEAKING = [
  'input',
  'input.ssn',
  "input['ssn']",
  'input.person',
  'input.people',
  'input.ssn.length',
  'input.ssn[0]',
  'input.score > 0.5',
  '-input.score',
  '`n ${input.ssn}`',
  'input.ssn.slice(0, 2).toUpperCase()',
  'input.id.replace("a", input.ssn)',
  'input.id.slice(input.score)',
  'input.id == "a" ? input.ssn : "none"',
  'input.people[0]?.ssn ?? "none"',
  'input.people.map(p => p.ssn)',
  'input.people.map((p, i, all) => all)',
  'input.people.flatMap(p => [p.id, p.ssn])',
  'input.people.filter(p => p.ssn == "1").map(p => p.id)',
  'input.people.find(p => p.ssn == "1")?.id',
  'input.people.toSorted((a, b) => a.ssn.length - b.ssn.length).map(p => p.id)',
  'input.people.some(p => p.ssn == "1")',
  'input.people.reduce((all, p) => all + p.ssn, "")',
  'input.people.reduce((s, p) => ({ a: s.b, b: s.c, c: p.ssn }), { a: "", b: "", c: "" }).a',
  '[input.id, input.ssn].toReversed()[0]',
  '[input.id, input.ssn].slice(1)[0]',
  '[input.id, input.ssn].at(-1)',
  '[input.id].concat([input.ssn])',
  '[input.id].concat(input.ssn)',
  '[[input.id], [input.ssn]].flat()',
  '[...input.people][0]',
  '["a", "b"][input.score]',
  '({ ...input.person })',
  '({ ssn: "x", ...input.person }).ssn',
  'Object.keys({ [input.ssn]: 1 })',
  'Object.values(input.person)',
  'Object.entries(input.person).map(e => e[1])',
  'JSON.stringify(input.person)',
  'Object.fromEntries(input.people.map(p => [p.ssn, 1]))',
  'Object.fromEntries(input.people.map(p => [p.id, p.ssn]))',
  'reveal(input.id) + input.ssn',
  'Math.max(1, input.score)',
];
const HARMLESS = [
  'input.id',
  'input.person.id',
  "input['person'].id",
  'input.people.length',
  'input.people[0]?.id',
  'input.people.map(p => p.id)',
  'input.people.filter(p => p.id != "1").slice(1).map(p => p.id).join()',
  'input.people.find(p => p.id == "1")?.id',
  'input.people.concat(input.people).map(p => p.id)',
  'input.people.reduce((all, p) => all + p.id, "")',
  'input.score > 0.5 ? "strong" : "weak"',
  'reveal(input.ssn)',
  'reveal(input).ssn',
  'input.people.map(p => reveal(p.ssn))',
  '({ a: input.id, b: input.ssn }).a',
  '[input.id, input.ssn][0]',
  '({ ...input.person, ssn: "x" })',
  'JSON.stringify({ ...input.person, ssn: "x" })',
  'Object.keys(input.person)',
  'Object.entries(input.person).map(e => e[0])',
  'Object.keys(Object.fromEntries(input.people.map(p => [p.id, p.ssn])))',
  'input.people[0] != null',
];

describe('expressions', () => {
  test.each(LEAKING)('%s leaks', (source) => expectLeaks([post(source)], 1));
  test.each(HARMLESS)('%s does not', (source) => expectLeaks([post(source)], 0));

  test('what is shown of a value is the same whatever its sensitive sources hold', async () => {
    const sources = [...LEAKING, ...HARMLESS].filter((source) => !/reveal|\? "strong/.test(source));
    const steps = sources.map((source, at) => ({ id: `s${at}`, value: $(source) }));
    const { plan } = await compiled({ 'workflows/w': { input: INPUT, steps } });
    const target = { kind: 'workflow', name: 'w' };
    const marks = sensitivityOf(plan).ofRun(target);
    const shown = ([a, b, c, d], score) =>
      plan.find(target).body.steps.map(({ id, action }) => {
        const input = {
          id: 'abc',
          ssn: a,
          score,
          person: { id: 'p', ssn: b },
          people: [
            { id: '1', ssn: c },
            { id: '2', ssn: d },
          ],
        };
        return maskSensitive(
          evaluate(action.value, { name: () => input, step: () => null }) ?? null,
          marks.step(id).result,
        );
      });
    const baseline = shown(['1', '1', '1', '1'], 0);
    const secrets = fc.array(fc.constantFrom('1', '22', 'xyz'), { minLength: 4, maxLength: 4 });
    fc.assert(
      fc.property(secrets, fc.nat(3), (values, score) => void expect(shown(values, score)).toEqual(baseline)),
      { seed: 4, numRuns: 40 },
    );
  });
});
