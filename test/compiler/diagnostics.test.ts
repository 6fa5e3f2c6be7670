import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compile } from '../../src/compiler/compile.ts';
import { DIAGNOSTIC_CODES } from '../../src/compiler/diagnostics/codes.ts';
import { folderTree } from '../../src/source/folder-tree.ts';
import { ROOT } from '../support/command.ts';

const FIXTURES = join(ROOT, 'test/fixtures/findings');
const MARK = /^\s*(?:#|\/\/) expect: (\S+) ?(.*)$/;

/** A mark is about the next line that is no mark. One on the first line may also be about the whole file. */
function marksIn(tree) {
  return tree.list('').flatMap((file) => {
    const lines = readFileSync(join(tree.directory, file), 'utf8').split(/\r?\n/);
    return lines.flatMap((text, index) => {
      const [, code, part] = MARK.exec(text) ?? [];
      if (!code) return [];
      const line = lines.findIndex((later, at) => at > index && !MARK.test(later)) + 1;
      return {
        file,
        code,
        part: part.trim(),
        lines: lines.slice(0, index).every((l) => MARK.test(l)) ? [line, 1] : [line],
      };
    });
  });
}

const fits = (mark, found) =>
  mark.file === found.file &&
  mark.code === found.code &&
  mark.lines.includes(found.line) &&
  `${found.severity}: ${found.message} ${found.hint ?? ''}`.includes(mark.part);

test('each code has a fixture that gives it', () => {
  const isShown = (code) => marksIn(folderTree(join(FIXTURES, code))).some((mark) => mark.code === code);
  expect(readdirSync(FIXTURES).filter(isShown).sort()).toEqual(Object.keys(DIAGNOSTIC_CODES).sort());
});

test('docs/reference/diagnostics.md has a cause and a remedy for each code, and for no other', () => {
  const page = readFileSync(join(ROOT, 'docs/reference/diagnostics.md'), 'utf8');
  const rows = page.slice(page.indexOf('## Files')).matchAll(/^\| `([a-z-]+)` \| .+ \| .+ \|$/gm);
  expect([...rows].map(([, code]) => code).sort()).toEqual(Object.keys(DIAGNOSTIC_CODES).sort());
});

describe.each(readdirSync(FIXTURES))('%s', (code) => {
  test.each(readdirSync(join(FIXTURES, code)))('%s', async (name) => {
    const tree = folderTree(join(FIXTURES, code, name));
    // Only a case that has a lock, or is about one, is checked against it.
    const lock = /hash-drift|invalid-lock/.test(code) || tree.read('tenon.lock') !== undefined;
    const unexpected = [...(await compile(tree, { lock })).diagnostics];
    const missing = marksIn(tree).filter((mark) => {
      const index = unexpected.findIndex((found) => fits(mark, found));
      return index < 0 || !unexpected.splice(index, 1);
    });
    expect({
      missing: missing.map(({ file, lines, code, part }) => `${file}:${lines[0]} ${code} ${part}`),
      unexpected: unexpected.map(
        ({ file, line, code, message, hint }) => `${file}:${line} ${code} ${message} ${hint ?? ''}`,
      ),
    }).toEqual({ missing: [], unexpected: [] });
  });
});
