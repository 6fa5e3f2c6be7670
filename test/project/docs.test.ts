import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import { addReviewCommands } from '../../src/cli/groups/review.ts';
import { addRunCommands } from '../../src/cli/groups/run.ts';
import { addWriteCommands } from '../../src/cli/groups/write.ts';
import { catalog, git, ROOT, tenon, write } from '../support/command.ts';

const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const pages = readdirSync(join(ROOT, 'docs'), { recursive: true })
  .map((name) => `docs/${name}`)
  .concat(readdirSync(ROOT))
  .filter((path) => path.endsWith('.md'));

const FENCE = /^( *)(`{3,})\w*\n([\s\S]*?)^\1\2$/gm;
const PATH_LINE = /^(?:#|\/\/) ([^\s:]+\.\w+)\n/;

/**
 * The blocks of a page that start with their file's path form one catalog. A page may show a file again, changed:
 * the catalog as it stood before that must be right too.
 */
function catalogsOn(text) {
  const catalogs = [{}];
  for (const [, indent, , block] of text.matchAll(FENCE)) {
    const content = block.replace(new RegExp(`^${indent}`, 'gm'), '');
    const path = PATH_LINE.exec(content)?.[1];
    if (!path) continue;
    if (path in catalogs.at(-1)) catalogs.push({ ...catalogs.at(-1) });
    catalogs.at(-1)[path] = content;
  }
  return catalogs.filter((files) => Object.keys(files).some((path) => /\.ya?ml$/.test(path)));
}

function anchorsOf(page) {
  const headings = read(page)
    .replace(FENCE, '')
    .matchAll(/^#+ (.*)/gm);
  return [...headings].map(([, text]) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

async function diagnosticsIn(files) {
  const directory = catalog(files);
  await tenon(directory, ['lock']);
  return (await tenon(directory, ['validate', '--json'])).json.diagnostics;
}

test('a mistake in an example is found, even if a later block fixes it', async () => {
  const block = (name) =>
    `  \`\`\`yaml\n  # workflows/a.yaml\n  steps:\n    - id: a\n      value: \${{ run.${name} }}\n  \`\`\`\n`;
  const diagnostics = await Promise.all(catalogsOn(block('idd') + block('id')).map(diagnosticsIn));
  expect(diagnostics.map((list) => list.length)).toEqual([1, 0]);
});

describe.each(pages)('%s', (page) => {
  for (const [at, files] of catalogsOn(read(page)).entries()) {
    test(`catalog ${at + 1} of its examples validates`, async () => {
      expect(await diagnosticsIn(files)).toEqual([]);
    });
  }

  test('its links lead to files and headings', () => {
    const prose = read(page)
      .replace(FENCE, '')
      .replace(/`[^`\n]*`/g, '');
    const broken = [...prose.matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)/g)].filter(([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

test('the paths of the source that the pages name exist', () => {
  // The changelog describes earlier versions too. A path with capitals in it is a pattern, such as `scripts/SCRIPT`.
  const paths = pages
    .filter((page) => page !== 'CHANGELOG.md')
    .flatMap((page) => read(page).match(/(?<=[` ])(?:src|test|bench|scripts)\/[a-z\d./-]*(?=[` ])/g) ?? []);
  expect(paths).toContain('src/compiler/compile.ts');
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test('docs/internals/architecture.md has each folder of src/, and no other', () => {
  const [, section] = read('docs/internals/architecture.md').split('## Folders');
  const documented = section.match(/^\| [^|]+/gm).flatMap((cell) => cell.match(/[a-z-]+(?=\/`)/g) ?? []);
  expect(documented.sort()).toEqual(readdirSync(join(ROOT, 'src')).sort());
});

// After a change to the commands' wording, `npx vitest run test/project/docs.test.ts --update` rewrites the README.
test('the error and the comment in the README are what Tenon prints for the edits that it describes', async () => {
  const readme = read('README.md');
  const [files] = catalogsOn(readme);
  const directory = catalog(files);
  git(directory, 'init');
  git(directory, 'add', '.');
  git(directory, 'commit', '-m', 'Start');
  const path = 'workflows/refund.yaml';

  write(directory, { [path]: files[path].replace('review?.by', 'review.by') });
  const validated = await tenon(directory, ['validate']);
  // The summary after the diagnostic is left out.
  const [error] = validated.stdout.split('\n\n');
  expect(error).toContain('error[possibly-absent]');

  write(directory, { [path]: files[path].replace('50000', '90000').replace('integer', 'integer, minimum: 1') });
  const { stdout } = await tenon(directory, ['diff', '--format', 'markdown']);
  // The last line names commits.
  const comment = stdout.replace(/\n\n<sub>.*\n$/, '').replace(/^.*/gm, (line) => `> ${line}`.trimEnd());

  const errorBlock = /(?<=```text\n)[\s\S]*?(?=\n```)/;
  const commentBlock = /(?<=## In a pull request\n[^>]*)(?:>.*\n)+/;
  expect(readme).toMatch(errorBlock);
  expect(readme).toMatch(commentBlock);
  const expected = readme.replace(errorBlock, () => error).replace(commentBlock, () => `${comment}\n`);
  await expect(expected).toMatchFileSnapshot(join(ROOT, 'README.md'));
});

test('the README links to every page of the manual', () => {
  const readme = read('README.md');
  expect(pages.filter((page) => page.startsWith('docs/') && !readme.includes(`](${page})`))).toEqual([]);
});

test('docs/reference/commands.md has every command, and no other', async () => {
  const { stdout } = await tenon(ROOT, ['--help']);
  const commands = [...stdout.matchAll(/^ {2}(?!help)([a-z]+)/gm)].map(([, name]) => name);
  const documented = [...read('docs/reference/commands.md').matchAll(/^\| `([a-z]+)/gm)].map(([, name]) => name);
  expect([...new Set(documented)].sort()).toEqual(commands.sort());
});

test("docs/reference/commands.md has each command's own options, and no other", () => {
  const program = new Command();
  for (const add of [addWriteCommands, addReviewCommands, addRunCommands]) add(program);
  const common = ['--json', '--dry-run', '--state', '--temporal', '--reveal'];
  const own = (flags) => [...new Set(flags)].filter((flag) => !common.includes(flag)).sort();
  const rows = read('docs/reference/commands.md')
    .split('\n')
    .map((line) => line.split(' | '));
  for (const command of program.commands.flatMap((each) => (each.commands.length ? each.commands : each))) {
    const name = `${command.parent.name()} ${command.name()}`.trim();
    const cells = rows.filter(([usage, , does]) => does && new RegExp(`\`${name}[ \`]`).test(usage));
    const documented = cells.flatMap(([, options]) => options.match(/--[a-z-]+/g) ?? []);
    expect(own(documented), name).toEqual(own(command.options.map((option) => option.long)));
  }
});
