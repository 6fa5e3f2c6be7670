import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, node, ROOT, tenon } from '../support/command.ts';
import { lockAndBuild } from '../support/release.ts';

test('installed from npm pack, it starts, builds and runs a catalog, also from TypeScript, with the same release id', async () => {
  const installed = await node(ROOT, ['--import', 'tsx', 'scripts/try-install.ts', 'pack']);
  const here = folder();
  await tenon(here, ['init']);
  const greeting = { message: expect.stringContaining('world') };
  expect(installed.json).toMatchObject({
    fromTypeScript: { valid: true, built: 64, total: 3, tree: 'b', failed: 'check', refusal: true },
    release: (await lockAndBuild(here)).release,
    templates: ['minimal', 'support', 'resume', 'dev-agent', 'coze'],
    shipped: expect.arrayContaining(['THIRD-PARTY-NOTICES.txt']),
    fromCommand: greeting,
    fromRelease: greeting,
    importedTool: expect.stringMatching(/text:.*string.*output:.*number/s),
  });
  expect(installed.json.installBytes).toBeLessThan(60_000_000);
});

test('the package and the engine carry the licences of what they bundle', () => {
  const read = (name) => readFileSync(join(ROOT, 'lib', name), 'utf8');
  expect(read('THIRD-PARTY-NOTICES.txt')).toMatch(/== yaml \S+ \(ISC\) ==\s+Copyright/);
  for (const name of ['sql.js', 'ts-morph', 'TypeScript,'])
    expect(read('THIRD-PARTY-NOTICES.txt')).toContain(`== ${name} `);
  expect(read('engine.txt')).toMatch(/== commander \S+ \(MIT\) ==[^=]+Copyright/);
});
