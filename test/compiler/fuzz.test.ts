// Damaged input gives findings, never a crash. FUZZ_SEED and FUZZ_ROUNDS make it a longer hunt.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseLock } from '../../src/compiler/code/lock-file.ts';
import { compile } from '../../src/compiler/compile.ts';
import { graphOf, toMermaid } from '../../src/graph/index.ts';
import { parseDuration, parseRate, showDuration } from '../../src/plan/duration.ts';
import { cronProblem, Schedule } from '../../src/plan/schedule.ts';
import { compareSides, compileSides } from '../../src/review/diff/index.ts';
import { toMarkdown } from '../../src/review/diff/render/markdown.ts';
import { folderTree } from '../../src/source/folder-tree.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';
import { runTest, selectTests } from '../../src/testing/run.ts';
import { filesOf } from '../sensitive/canary/catalog.ts';
import { ROOT } from '../support/command.ts';

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 30);
const dice = fc.sample(fc.noBias(fc.nat()), { seed: SEED, numRuns: 100_003 });
let thrown = 0;
const below = (limit) => dice[thrown++ % dice.length] % limit;
const pick = (list) => list[below(list.length)];

const PIECES = [
  ...'${{ }} $${{ { } [ ] ( ) ` ${ \' " \\ . ?. ?? ... => , : ; / /* // * - ! # & *a &a << | > ? @ % = L W 0 9'.split(
    ' ',
  ),
  ...['\n', '\n  ', '\n- ', '\t', ' ', ': ', '\0', '\ud800', '\u2028', '😀', '审', '1e999', '9007199254740993'],
  ...['__proto__', 'constructor', 'steps', 'input', 'error', 'result', 'null', '.map(x => x)', 'reveal(', '[0]'],
];
const VALUES = [null, true, 0, -1, 1.5, 1e15, '', ' ', 'x', '0s', '999999999999d', '__proto__', 'constructor', '../x'];
VALUES.push([], [null], [[]], {}, [{}], { file: './x.md' }, { $ref: '#' }, '${{ input }}', '${{ steps }}', '${{ }}');

function scramble(text) {
  const at = below(text.length + 1);
  const rest = [at, at + 1, at + below(8), below(text.length + 1)][below(4)];
  const changed = text.slice(0, at) + (below(4) ? pick(PIECES) : '') + text.slice(rest);
  return below(3) ? changed : scramble(changed);
}

const slotsOf = (value) =>
  typeof value === 'object' && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])])
    : [];

/** Changes one value or key of a document. `donors` are places in others. */
function mutate(document, donors) {
  const copy = structuredClone(document);
  const [holder, key] = pick(slotsOf(copy));
  const [donor, name] = pick(donors);
  const graft = structuredClone(donor[name]);
  const kin = donors.filter(([, other]) => other === key);
  const way = below(7);
  if (way === 0) Array.isArray(holder) ? holder.splice(key, 1) : delete holder[key];
  else if (way === 1) holder[key] = graft;
  else if (way === 2) holder[Array.isArray(holder) ? holder.length : name] = graft;
  else if (way === 3) holder[key] = structuredClone(pick(kin)[0][key]);
  else holder[key] = way > 4 && typeof holder[key] === 'string' ? scramble(holder[key]) : pick(VALUES);
  return copy;
}

/** The YAML files as values. Tools become commands that are never started, so that no code is scanned. */
function documentsOf(files) {
  const entries = Object.entries(files).filter(([path]) => path.endsWith('.yaml'));
  const documents = entries.map(([path, content]) => {
    const value = typeof content === 'string' ? parse(content, { merge: true }) : structuredClone(content);
    if (value?.handler || value?.command)
      return [path, { ...value, handler: undefined, files: undefined, command: ['none'] }];
    if (value?.servers) value.servers.echo.command = ['none'];
    return [path, value];
  });
  return JSON.parse(JSON.stringify(Object.fromEntries(documents)));
}

function filesIn(directory, folders) {
  const paths = ['tenon.yaml', ...folders.flatMap((name) => folderTree(directory).list(name))];
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(directory, path), 'utf8')]));
}

const CATALOGS = {
  'every key': () => {
    const files = filesOf({ modelUrl: 'http://localhost/v1', echoUrl: 'http://localhost/' });
    // This workflow has a `say`, which gives a warning outside a chat.
    return { ...files, 'workflows/kinds.yaml': { ...files['workflows/kinds.yaml'], chat: true } };
  },
  'tested steps': () => filesIn(join(ROOT, 'test/fixtures/tested'), ['tools', 'skills', 'workflows']),
  examples: () => filesIn(ROOT, ['tools', 'skills', 'workflows', 'agents', 'schemas']),
};

async function review(before, after, path) {
  const sides = await compileSides(memoryTree(before), memoryTree(after));
  const { head } = sides;
  toMarkdown(compareSides(sides), sides, '');
  for (const { line, column, message } of head.diagnostics) {
    expect(Math.min(line, column)).toBeGreaterThan(0);
    expect(message).not.toMatch(/\[object Object\]|Cannot read propert|is not a function\b.*TypeError/);
  }
  if (!head.ok) return false;
  for (const definition of head.plan.definitions()) toMermaid(graphOf(definition));
  const stage = { plan: head.plan, callTool: async () => ({ error: { code: 'down', message: '' } }) };
  for (const chosen of selectTests(head).filter(({ source }) => source.file.split('.')[0] === path.split('.')[0]))
    await runTest(head, stage, chosen);
  return true;
}

test.each(Object.keys(CATALOGS))('a damaged catalog with %s is checked, compared, drawn and tested', async (name) => {
  const files = CATALOGS[name]();
  const documents = documentsOf(files);
  const sound = Object.fromEntries([
    ...Object.entries(files).filter(([path]) => path.endsWith('.csv')),
    ...Object.entries(documents).map(([path, value]) => [path, JSON.stringify(value)]),
  ]);
  expect((await compile(memoryTree(sound), { lock: false })).diagnostics).toEqual([]);
  const donors = Object.values(documents).flatMap(slotsOf);
  // A file is chosen by its size.
  const paths = Object.entries(documents).flatMap(([path, value]) => slotsOf(value).map(() => path));
  const crashes = new Map();
  const verdicts = new Set();
  for (let round = 0; round < ROUNDS; round++) {
    // Many files at once find more in the compiler, and one alone may stay valid.
    const chosen = Array.from({ length: round % 2 ? 1 : 20 }, () => pick(paths));
    const damaged = chosen.map((path) => [
      path,
      below(6) ? JSON.stringify(mutate(documents[path], donors)) : scramble(stringify(documents[path])),
    ]);
    await review(sound, { ...sound, ...Object.fromEntries(damaged) }, chosen[0]).then(
      (ok) => verdicts.add(ok),
      (error) => crashes.set(error.stack.split('\n').slice(0, 5).join('\n'), round),
    );
  }
  expect([...crashes]).toEqual([]);
  expect(verdicts.size).toBe(2);
});

test('damaged expressions and templates', async () => {
  const sources = [
    'Hi ${{ input.a?.b ?? `x${input.c[0]}` }} and $${{ this }}',
    "${{ input.c.filter((x, i) => x != 'a' && i < 2).map(x => ({ ...input, [x]: -1.5e3 })) }}",
    '${{ typeof input.a == "object" ? Object.keys(input.a ?? {}).join("}}") : Math.max(...[1, 2]) }}',
  ];
  const input = { properties: { a: { properties: { b: {} } }, c: { type: 'array', items: { type: 'string' } } } };
  const steps = Array.from({ length: ROUNDS * 10 }, (_, at) => ({
    id: `s${at}`,
    value: scramble(pick(sources)),
    if: scramble('input.c.length > 0 && !("a" in input)'),
  }));
  const workflow = JSON.stringify({ input: { type: 'object', required: ['c'], ...input }, steps }, null, 1);
  const { diagnostics } = await compile(memoryTree({ 'tenon.yaml': '', 'workflows/w.yaml': workflow }));
  expect(new Set(diagnostics.map(({ code }) => code)).size).toBeGreaterThan(3);
  expect(diagnostics.filter(({ line }) => line < 20)).toEqual([]);
});

test('damaged durations, rates, schedules and locks', () => {
  const lock = `format 1\n\n"a b\\u00e9" sha256:${'0'.repeat(64)}\n\ntools/a.ts sha256:${'f'.repeat(64)}\n`;
  const now = Date.UTC(2030, 2, 30);
  for (let round = 0; round < ROUNDS * 20; round++) {
    const duration = parseDuration(scramble(pick(['30s', '1.5h', '500ms'])));
    if (duration !== undefined && duration < 1e12) expect(parseDuration(showDuration(duration))).toBe(duration);
    const rate = parseRate(scramble('100/5m'));
    if (rate) expect(Math.min(rate.calls, rate.per)).toBeGreaterThan(0);
    const { lines, error: fault } = parseLock(Buffer.from(scramble(lock)));
    if (fault) expect(lines).toEqual([]);
    const cron = scramble(pick(['30 9 * * MON-FRI', '*/15 0-6 1,15 2 *', '0 0 0 L * 5#2', '@daily']));
    if (cronProblem(cron) !== undefined) continue;
    const schedule = new Schedule({ cron, timezone: 'Europe/Berlin' });
    expect(schedule.after(now), cron).toBeGreaterThan(now);
    expect(schedule.latest(now), cron).toBeLessThanOrEqual(now);
  }
});
