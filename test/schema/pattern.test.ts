import fc from 'fast-check';
import { expect, test } from 'vitest';
import { validateWithDefaults } from '../../src/schema/validate.ts';

const matches = (pattern, text) => validateWithDefaults({ pattern }, text).ok;

test("patterns match as Node's own do", () => {
  const { pattern } = fc.letrec((tie) => {
    const character = fc.constantFrom('a', 'b', '.', '[^a]', '\\w', '\\s', '\\p{L}', '😀', '[a😀]', '\\.', '[]', '[^]');
    const wrap = (...openers) =>
      fc.tuple(fc.constantFrom(...openers), tie('pattern')).map(([open, body]) => `${open}${body})`);
    const atom = fc.oneof({ maxDepth: 3, depthIdentifier: 'group' }, character, character, wrap('(', '(?:'));
    const repeated = fc
      .tuple(atom, fc.constantFrom('', '', '*', '+', '?', '*?', '{2}', '{0,2}', '{2,}'))
      .map((parts) => parts.join(''));
    const assertion = fc.oneof(
      { maxDepth: 2, depthIdentifier: 'group' },
      fc.constantFrom('^', '$', '\\b'),
      wrap('(?=', '(?!', '(?<=', '(?<!'),
    );
    const sequence = fc.array(fc.oneof(repeated, repeated, assertion), { maxLength: 3 }).map((parts) => parts.join(''));
    return { pattern: fc.array(sequence, { minLength: 1, maxLength: 2 }).map((parts) => parts.join('|')) };
  });
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '.', '\n', 'é', '😀'), maxLength: 5 });
  const property = fc.property(pattern, fc.array(text, { minLength: 8 }), fc.boolean(), (body, texts, whole) => {
    // Node also tries an empty match in the middle of a surrogate pair, against the standard.
    const source = whole ? `^(?:${body})$` : body;
    const own = new RegExp(`^[^]*?(?:${source})`, 'u');
    for (const one of texts) expect(matches(source, one), one).toBe(own.test(one));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test.each([
  ['^(?!\\.)(?!.*\\.\\.)[\\w.]+@[a-z]+$', 'a.b@c', 'a..b@c'],
  ['^(?=.*\\d)(?=.*[A-Z]).{8,}$', 'abcdefG1', 'abcdefg1'],
  ['^[\\w-.]+\\_\\@$', 'a-b_@', 'a b_@'],
  ['^\\B-\\u{1F600}$', '-😀', 'a😀'],
  ['^.{0,5000}$', 'é'.repeat(5000), 'é'.repeat(5001)],
])('%s works', (pattern, good, bad) => {
  expect([matches(pattern, good), matches(pattern, bad)]).toEqual([true, false]);
});
