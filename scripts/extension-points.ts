// Lists the places that must handle a new step kind, modifier or tool kind: `tsx scripts/extension-points.ts step`.
// It adds a dummy one to a copy of the source, and prints where the type checker then fails.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

/** A line to add, and the text of the file that it goes after. */
interface Insertion {
  file: string;
  after: string;
  line: string;
}

const KEY = "dummy: optional(Text, 'A dummy.'),";

/** Each dummy is added both to the plan and to the YAML format. */
const DUMMIES: Record<string, Insertion[]> = {
  step: [
    { file: 'src/plan/step.ts', after: 'export type StepAction =', line: "| { kind: 'dummy'; expression: Expr }" },
    { file: 'src/plan/format/step.ts', after: 'const kindKeys = {', line: KEY },
  ],
  modifier: [
    { file: 'src/plan/step.ts', after: 'export interface Modifiers {', line: 'dummy?: Expr;' },
    { file: 'src/plan/format/step.ts', after: '...kindKeys,', line: KEY },
  ],
  tool: [
    {
      file: 'src/plan/definition.ts',
      after: 'export type Implementation =',
      line: "| { via: 'dummy'; expression: Expr }",
    },
    { file: 'src/plan/format/files.ts', after: "const ToolFormat = mapping('a tool', {", line: KEY },
  ],
};

const ROOT = resolve(import.meta.dirname, '..');

function insert(copy: string, { file, after, line }: Insertion): void {
  const text = readFileSync(join(copy, file), 'utf8');
  if (!text.includes(after)) throw new Error(`${file} no longer contains "${after}".`);
  // The text is added on the same line, so that the printed line numbers match the real file.
  writeFileSync(join(copy, file), text.replace(after, `${after} ${line}`));
}

function failingPlaces(insertions: Insertion[]): string[] {
  const copy = mkdtempSync(join(tmpdir(), 'tenon-'));
  try {
    for (const name of ['src', 'test/support', 'bench', 'scripts', 'package.json', 'tsconfig.json'])
      cpSync(join(ROOT, name), join(copy, name), { recursive: true, filter: (path) => !path.endsWith('node_modules') });
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    for (const insertion of insertions) insert(copy, insertion);
    const output = ['.', 'src/console']
      .map((project) => spawnSync('node_modules/.bin/tsc', ['-p', project], { cwd: copy, encoding: 'utf8' }).stdout)
      .join('');
    return [
      ...new Set([...output.matchAll(/^(\S+)\((\d+),\d+\): error/gm)].map(([, file, line]) => `${file}:${line}`)),
    ];
  } finally {
    rmSync(copy, { recursive: true });
  }
}

const insertions = DUMMIES[process.argv[2] ?? ''];
if (!insertions) throw new Error(`Give one of: ${Object.keys(DUMMIES).join(', ')}.`);
console.log(failingPlaces(insertions).sort().join('\n'));
