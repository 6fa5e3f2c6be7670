import { expect, test } from 'vitest';
import { node, ROOT, read } from '../support/command.ts';

const sections = read(ROOT, 'docs/internals/extending.md').split(/^## /m);
const distinct = (matches) => [...new Set([...matches].map(([, file]) => file))].sort();

test.each([
  ['step', 'A step kind'],
  ['modifier', 'A modifier'],
  ['tool', 'A tool kind'],
])('docs/internals/extending.md lists the files that a new %s breaks, and no other', async (kind, heading) => {
  const { code, stdout, stderr } = await node(ROOT, ['--import', 'tsx', 'scripts/extension-points.ts', kind]);
  expect(code, stderr).toBe(0);
  const table = sections.find((section) => section.startsWith(`${heading}\n`)).match(/^\|.*/gm);
  const documented = distinct(table.join('\n').matchAll(/`([^`]+\.tsx?)`/g));
  expect(documented).toEqual(distinct(stdout.matchAll(/^(.+):\d+$/gm)));
});
