import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { searchTextsOf } from '../../../src/runtime/secrets/encodings.ts';
import { RunSecrets } from '../../../src/runtime/secrets/run-secrets.ts';
import { Scrubber } from '../../../src/runtime/secrets/scrubber.ts';
import { buildTools, callEach } from '../../support/tools.ts';

const CORE = 'Zq7hunter2Zq7';
const env = { MINE: `${CORE} "a/b+c"&é`, THEIRS: 'their-own-value', PLAIN: 'plain', TENON_TOKEN: 'admin-token' };
const NAMES = 'MINE|THEIRS|PLAIN|TENON_TOKEN';
const seeing = `Object.keys(process.env).filter((name) => /^(${NAMES})$/.test(name)).sort()`;
const mine = (body) => ({ secrets: ['MINE'], code: `export default (_, { secrets, log }) => { ${body} };` });

let directory: string;
beforeAll(async () => {
  directory = await buildTools({
    theirs: { secrets: ['THEIRS'], command: ['node', '-p', `JSON.stringify(${seeing})`] },
    looks: mine(`return { env: ${seeing}, secrets: Object.keys(secrets), length: secrets.MINE.length };`),
    returns: mine(`const key = secrets.MINE;
      const base64 = (text) => Buffer.from(text).toString('base64');
      return {
        whole: [key, encodeURIComponent(key), new URLSearchParams({ key }).toString().slice(4), base64(key)],
        inside: [JSON.stringify({ key }), ...['a:', 'ab:', 'abc:'].map((user) => base64(user + key + '!'))],
        [key]: 1,
      };`),
    throws: mine(`console.log('printed', secrets); log(secrets.MINE);
      throw Object.assign(new Error('bad ' + secrets.MINE), { data: [secrets.MINE] });`),
    recalls: mine(`return { seen: process.env.TENON_PREVIOUS_MINE ?? null, said: 'what-it-was' };`),
    complains: { secrets: ['MINE'], command: ['sh', '-c', 'echo "bad $MINE" >&2; exit 1'] },
    babbles: { secrets: ['MINE'], command: ['sh', '-c', 'printf "%0290d$MINE" 0'] },
  });
});

test('a tool sees only its own secrets', async () => {
  const { runs } = await callEach(directory, ['looks', 'theirs'], env);
  expect(runs.looks.output).toEqual({ env: ['PLAIN'], secrets: ['MINE'], length: env.MINE.length });
  expect(runs.theirs.output).toEqual(['PLAIN', 'THEIRS']);
});

test('an unset or empty secret fails the call that needs it, by name', async () => {
  const { runs } = await callEach(directory, ['looks', 'theirs'], { MINE: '' });
  expect(runs.looks.error).toMatchObject({ code: 'missing_secret', message: expect.stringContaining('MINE') });
  expect(runs.theirs.error).toMatchObject({ code: 'missing_secret', message: expect.stringContaining('THEIRS') });
});

test('no spelling of a secret reaches an output, an error, the log or the disk', async () => {
  const { runs, log } = await callEach(directory, ['returns', 'throws', 'complains', 'babbles'], env);
  const mask = '[secret MINE]';
  expect(runs.returns.output).toEqual({
    whole: Array(4).fill(mask),
    inside: Array(4).fill(expect.stringContaining(mask)),
    [mask]: 1,
  });
  expect(runs.throws.error).toMatchObject({ message: expect.stringContaining(`bad ${mask}`), data: [mask] });
  expect(runs.complains.error.message).toContain(`bad ${mask}`);
  expect(runs.babbles.error.code).toBe('invalid_output');
  expect(log).toContain(`printed { MINE: '${mask}' }`);

  const files = readdirSync(directory, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')).join('');
  expect(stored).toContain(`bad ${mask}`);
  for (const text of [stored, log, JSON.stringify(runs)]) expect(text.includes(CORE.slice(0, 9))).toBe(false);
});

test("a secret's previous value is hidden as the secret is", async () => {
  const { runs } = await callEach(directory, ['recalls'], { ...env, TENON_PREVIOUS_MINE: 'what-it-was' });
  expect(runs.recalls.output).toEqual({ seen: null, said: '[secret MINE]' });
});

test('every spelling of a secret is put back as it was, from what is stored', () => {
  const value = `${CORE} "a/b+c"&é\nand a second line that is long`;
  const scrubber = new Scrubber(
    [
      { name: 'MINE', value },
      { name: 'PIN', value: '482193' },
    ],
    { withParts: true },
  );
  const spellings = [...searchTextsOf(value).map(([text]) => text), value.slice(0, 11), '482193', '[secret MINE]'];
  const texts = fc.array(fc.oneof(fc.constantFrom(...spellings), fc.string())).map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.dictionary(texts, fc.oneof(texts, fc.constant(482193)), { noNullPrototype: true }), (data) => {
      const stored = JSON.stringify(scrubber.outcomeWithReferences({ value: data }));
      expect(stored).not.toMatch(/hunter2|482193/);
      expect(new RunSecrets('run').restore(JSON.parse(stored))).toEqual({ value: data });
    }),
    { seed: 13, numRuns: 200 },
  );
});
