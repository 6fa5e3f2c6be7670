import { describe, expect, test } from 'vitest';
import { compile } from '../../../src/compiler/compile.ts';
import { parseYaml } from '../../../src/compiler/parse/yaml.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';

const compileFile = (content) => compile(memoryTree({ 'tenon.yaml': '', 'workflows/w.yaml': content }));
/** The lines of a step, which start on line 3. */
const step = (...lines) => `steps:\n  - id: a\n${lines.map((line) => `    ${line}\n`).join('')}`;
const findingsIn = async (content) =>
  (await compileFile(content)).diagnostics.map(
    ({ line, column, code, message, hint }) => `${line}:${column} ${code} ${message} ${hint}`,
  );

test.each([
  ['value: { a: ${{ run.id }} }', /^3:17 invalid-yaml .* in quotes, as in "\$\{\{ run.id \}\}"/],
  ['value: [${{ run.id }}]', /^3:13 invalid-yaml .* in quotes/],
  ['value: Note: this', /^3:16 invalid-yaml .*colon.* in quotes/],
  ['value: ${{ true ? 1 : 2 }}', /^3:25 invalid-yaml .*colon.* in quotes/],
  ['value:\n      - ${{ true ? 1 : 2 }}', /^4:9 ambiguous-yaml .*colon.* in quotes/],
  ['value: {{ run.id }}', /^3:12 ambiguous-yaml .*dollar sign/],
  ['check: ! input.ok', /^3:12 ambiguous-yaml .*negation/],
  ['check: !input.ok', /^3:12 ambiguous-yaml .*negation/],
  ['check: !a && b', /^3:12 ambiguous-yaml .*negation/],
  ['value: !!binary aGk=', /^3:12 ambiguous-yaml .*Tags are not supported/],
  ['value: Ticket #${{ run.id }}', /^3:19 ambiguous-yaml .*starts a comment/],
  ["value: ${{ 'a #b' }}", /^3:19 ambiguous-yaml .*starts a comment/],
  ['value: 12e03456', /^3:12 ambiguous-yaml .*Infinity.* in quotes/],
  ['value: .nan', /^3:12 ambiguous-yaml .*NaN/],
  ['value: 1e-999', /^3:12 ambiguous-yaml .*would become 0/],
  ['value: 9007199254740993', /^3:12 ambiguous-yaml .*too large to hold exactly/],
  ['value: 01234', /^3:12 ambiguous-yaml .*leading zero/],
  ['value: &loop [*loop]', /^3:19 invalid-yaml .*inside its own anchor/],
  ['value: *bold*', /^3:12 invalid-yaml .*no anchor/],
  ['value: 1\n    value: 2', /^4:5 duplicate-key/],
  ['value: "open\n  - id: b\n    value: 1', /^3:12 invalid-yaml This `"` is not closed/],
  ['value: [1, [2], "3"\n  - id: b', /^3:12 invalid-yaml This `\[` is not closed/],
  ['value: 1\n```', /^4:1 invalid-yaml .*code fence/],
  ['// note\n    value: 1', /^3:1 invalid-yaml .*`#` comments/],
  ['value:\u00a01', /^3:1 invalid-yaml .*no-break/],
  ['value 1', /^3:5 invalid-yaml Expected `key: value`/],
  ['value: 1\n   timeout: 1s', /^4:4 invalid-yaml .*not lined up/],
  ['value: 1\n   - id: b', /^4:4 invalid-yaml .*not lined up/],
  ['value: 1\n      timeout: 1s', /^4:7 invalid-yaml .*indented further/],
  ['value:\n\t- 1', /^4:1 invalid-yaml .*tab/],
  ['value: 1\n\u00a0\u00a0\u00a0\u00a0timeout: 1s', /^4:1 ambiguous-yaml .*no-break/],
  ['value: 1\n<<<<<<< ours\n=======\n    timeout: 1s\n>>>>>>> theirs', /^4:1 invalid-yaml .*merge conflict/],
  ['value: 1\n---\nsteps: []', /^4:1 invalid-yaml .*more than one YAML document/],
])('%j gets one finding', async (line, finding) => {
  expect(await findingsIn(step(line))).toEqual([expect.stringMatching(finding)]);
});

test.each([
  ['[no, on, yes, off, 2024-01-02, 12:30, 1_000]', ['no', 'on', 'yes', 'off', '2024-01-02', '12:30', '1_000']],
  ['%YAML 1.1\n---\n[no, 2024-01-02]', ['no', '2024-01-02']],
  ['{ 404: a, 1.10: b, null: c }', { 404: 'a', '1.10': 'b', null: 'c' }],
  ['a: 3 # as in ${{ vars.n }}', { a: 3 }],
  ['a: &a { x: 1, y: 1 }\nb: { y: 2, <<: *a }', { a: { x: 1, y: 1 }, b: { x: 1, y: 2 } }],
  ['__proto__: { constructor: 1 }', JSON.parse('{ "__proto__": { "constructor": 1 } }')],
])('%j is read as written', (text, value) => {
  expect(JSON.stringify(parseYaml(text).problems)).toBe('[]');
  expect(parseYaml(text).value).toEqual(value);
});

test('a byte order mark and line ends change neither the plan nor a position', async () => {
  const [valid, invalid] = [step('value: |', '  één', '  二'), step('value: 1', 'timout: 1s')];
  for (const save of [(text) => `\uFEFF${text}`, (text) => text.replaceAll('\n', '\r\n')]) {
    const [clean, saved] = [await compileFile(valid), await compileFile(save(valid))];
    expect(saved.ok).toBe(true);
    expect(saved.plan.definitions()).toEqual(clean.plan.definitions());
    expect(await findingsIn(save(invalid))).toEqual([expect.stringMatching(/^4:5 unknown-key/)]);
  }
});

test.each(['utf16le', 'latin1'])('a file in %s is refused by name', async (encoding) => {
  expect(await findingsIn(Buffer.from(step('value: café'), encoding))).toEqual([expect.stringMatching(/not UTF-8/)]);
});

describe('the limits on a file', () => {
  const overLimit = (words) => [expect.stringMatching(new RegExp(`file-limit .*${words}`))];

  test('4 MiB', async () => {
    const full = `${step('value: 1')}#`.padEnd(4 * 1024 * 1024, '.');
    expect(await findingsIn(full)).toEqual([]);
    expect(await findingsIn(`${full}.`)).toEqual(overLimit('4 MiB'));
  });

  test('100 levels', async () => {
    // The file, its list of steps and the step are three.
    const nested = (levels) => step(`value: ${'['.repeat(levels - 3)}${']'.repeat(levels - 3)}`);
    expect(await findingsIn(nested(100))).toEqual([]);
    for (const levels of [101, 20_000]) expect(await findingsIn(nested(levels))).toEqual(overLimit('100 levels'));
    for (const opener of ['[', '- ', '{a: ', '? '])
      expect(await findingsIn(opener.repeat(1_000_000)), opener).toEqual(overLimit('100 levels'));
  });

  test('thousands of wrong names are all reported, and only the first are searched for', async () => {
    const steps = Array.from({ length: 2000 }, (_, n) => ({ id: `step${n}`, value: `\${{ steps.stop${n} }}` }));
    const { diagnostics } = await compile(
      memoryTree({ 'tenon.yaml': '', 'workflows/w.yaml': JSON.stringify({ steps }) }),
    );
    expect([diagnostics.length, diagnostics.filter(({ hint }) => hint).length]).toEqual([2000, 100]);
  });

  test('aliases', async () => {
    const tenfold = (times) =>
      Array.from({ length: times }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(10).fill(`*a${n}`)}]\n`).join('');
    const file = (leaf, times) => `x-0: &a0 ${leaf}\n${tenfold(times)}${step('value: 1')}`;
    expect(await findingsIn(file('a', 4))).toEqual([]);
    expect(await findingsIn(file('a', 12))).toEqual(overLimit('1 million nodes'));
    expect(await findingsIn(file('a'.repeat(100_000), 3))).toEqual(overLimit('16 MiB'));
  });
});
