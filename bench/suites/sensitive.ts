// The processor time of the sensitive-data check alone, on catalogs whose shapes could make it grow too fast.
import { compile } from '../../src/compiler/compile.ts';
import { checkSensitive } from '../../src/compiler/sensitive/index.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';
import { generateCatalog } from '../catalog.ts';
import { printTable } from '../report.ts';
import type { Options } from '../suite.ts';

type Files = Record<string, string | object>;

const TEXT = { type: 'string' };
const fields = (properties: object): object => ({ type: 'object', required: Object.keys(properties), properties });
const upTo = (size: number): number[] => Array.from({ length: size }, (_, n) => n);
const read = (source: string): string => `\${{ ${source} }}`;

/** A workflow that takes a marked field and more, runs these steps, and posts a harmless one. */
function around(steps: object[]): Files {
  const post = { id: 'post', tool: 'post', with: { text: read('input.id') } };
  const input = fields({
    id: TEXT,
    ssn: { ...TEXT, 'x-sensitive': true },
    more: { type: 'object', additionalProperties: TEXT },
  });
  return {
    'tenon.yaml': '',
    'tools/post.yaml': { audience: 'public', http: { url: 'https://example.com' } },
    'workflows/main.yaml': { input, steps: [{ id: 's0', value: read('input.ssn') }, ...steps, post] },
  };
}

const SHAPES: Record<string, (size: number) => Files> = {
  'files, no marks': (size) => generateCatalog(size),
  'skills, each calling the next twice': (size) => {
    const call = (id: string, n: number, source: string): object => ({
      id,
      skill: `k${n}`,
      with: { text: read(source) },
    });
    const skills = upTo(size).map((n) => {
      const steps =
        n + 1 < size
          ? [call('a', n + 1, 'input.text'), call('b', n + 1, 'steps.a')]
          : [
              { id: 'post', tool: 'post' },
              { id: 'a', value: read('input.text') },
            ];
      return [`skills/k${n}.yaml`, { input: fields({ text: TEXT }), steps }];
    });
    return { ...around([call('a', 0, 'input.ssn')]), ...Object.fromEntries(skills) };
  },
  'steps, each adding a field': (size) =>
    around(upTo(size).map((n) => ({ id: `s${n + 1}`, value: read(`steps.s${n} + (input.more.f${n} ?? '')`) }))),
  'states, written last first': (size) => {
    const states = upTo(size).map((n) => ({
      id: `t${n}`,
      value: read(n === 0 ? 'input.ssn' : 'previous.result'),
      expect: TEXT,
      ...(n !== 1 && { next: [{ to: `t${(n || size) - 1}` }] }),
    }));
    return around([{ id: 'machine', max: size, states }]);
  },
};

export default async function sensitive({ sizes = [100, 1000, 10_000], rounds }: Options): Promise<void> {
  const rows: string[][] = [];
  for (const [name, shape] of Object.entries(SHAPES)) {
    const row = [name];
    for (const size of sizes) row.push((await measure(shape(size), rounds)).toFixed(1));
    rows.push(row);
  }
  console.log('\n### The sensitive-data check, processor ms');
  printTable(['', ...sizes.map(String)], rows);
}

async function measure(files: Files, rounds: number): Promise<number> {
  const texts = Object.entries(files).map(([path, file]) => [
    path,
    typeof file === 'string' ? file : JSON.stringify(file),
  ]);
  const compilation = await compile(memoryTree(Object.fromEntries(texts)), { lock: false });
  if (!compilation.ok) throw new Error(compilation.diagnostics[0]?.message);
  const times = upTo(rounds).map(() => {
    const before = process.cpuUsage();
    checkSensitive(compilation, () => {});
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  });
  return times.sort((a, b) => a - b)[rounds >> 1] as number;
}
