// Imports real MCP tools into a catalog with the built command, then checks it for drift, validates it and builds it.
// Usage: tsx scripts/check-mcp-tools.ts FOLDER   (each .json file there is the result of a server's tools/list)
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';

const TENON = resolve(import.meta.dirname, '../lib/tenon.js');
const SERVER = resolve(import.meta.dirname, '../test/support/odd-server.mjs');

/** Writes a catalog with one MCP server for each file of tools, and returns the servers' names. */
function writeCatalog(source: string, catalog: string): string[] {
  const servers: Record<string, object> = {};
  for (const file of readdirSync(source).filter((name) => name.endsWith('.json'))) {
    const { tools } = JSON.parse(readFileSync(join(source, file), 'utf8'));
    // Tool lists saved by a Python client have null for each field that the server left out.
    const sent = tools
      .map(withoutNulls)
      .map((tool: Record<string, object>) => ({ ...tool, annotations: withoutNulls(tool.annotations ?? {}) }));
    writeFileSync(join(catalog, file), JSON.stringify(sent));
    servers[basename(file, '.json')] = { command: [process.execPath, SERVER], env: { TOOLS: join(catalog, file) } };
  }
  writeFileSync(join(catalog, 'tenon.yaml'), JSON.stringify({ servers }));
  return Object.keys(servers);
}

function withoutNulls(object: object): object {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
}

function passes(catalog: string, words: string[]): boolean {
  console.log(`tenon ${words.join(' ')}`);
  return spawnSync(process.execPath, [TENON, '-C', catalog, ...words], { stdio: 'inherit' }).status === 0;
}

const source = process.argv[2];
if (!source) throw new Error('Give the folder of tool lists.');
const catalog = mkdtempSync(join(tmpdir(), 'tenon-mcp-tools-'));
try {
  const imports = writeCatalog(source, catalog).flatMap((server) => [
    ['import', 'mcp', server, '--prefix', `${server}_`],
    ['import', 'mcp', server, '--check'],
  ]);
  const commands = [...imports, ['validate'], ['build']];
  process.exitCode = imports.length > 0 && commands.every((words) => passes(catalog, words)) ? 0 : 1;
} finally {
  rmSync(catalog, { recursive: true, force: true });
}
