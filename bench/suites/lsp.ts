// From a key press to the findings, in a server that stays up, against a whole `validate` with an empty cache.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CompletionRequest } from 'vscode-languageserver-protocol';
import { addToGroup } from '../../src/plan/collections.ts';
import { generateCatalog, readCorpus, writeFiles } from '../catalog.ts';
import { LanguageClient } from '../drivers/language-client.ts';
import { runOnce } from '../measure.ts';
import { printTable, printTargets } from '../report.ts';
import { type Options, tenonIn } from '../suite.ts';

/** Each edit makes a mistake, and the next mends it. */
const EDITS: Record<string, [file: string, right: string, wrong: string]> = {
  'a workflow': ['workflows/workflow_0.yaml', 'steps.find.total', 'steps.find.totl'],
  'a tool with a handler, left unparsable': ['tools/tool_10.yaml', 'effect: read', 'effect: [read'],
  'a tool that every workflow calls': ['tools/tool_0.yaml', 'total:', 'sum:'],
  'a variable in tenon.yaml': ['tenon.yaml', 'many: 20', 'many: twenty'],
};
const PRESSES = 4;
const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

export default async function lsp({ sizes = [1000], rounds, corpus, scratch }: Options): Promise<void> {
  for (const size of sizes) {
    const [cwd, cache] = [join(scratch, `lsp-${size}`), join(scratch, 'lsp-cache')];
    writeFiles(cwd, generateCatalog(size, corpus ? readCorpus(corpus) : []));
    const tenon = tenonIn(cwd, cache);
    runOnce(tenon('lock'));
    const times = await measure(cwd, rounds, () => {
      rmSync(cache, { recursive: true, force: true });
      return runOnce(tenon('validate')).value;
    });
    console.log(`\n### The editor server, ${size} files`);
    printTable(
      ['', 'Median, ms', 'Most'],
      [...times].map(([name, values]) => [name, median(values).toFixed(1), Math.max(...values).toFixed(1)]),
    );
    const share = (name: string): number =>
      median(times.get(name) ?? []) / median(times.get('validate, uncached') ?? []);
    printTargets(Object.keys(EDITS).map((name) => ({ what: `${name} / validate`, found: share(name), atMost: 0.1 })));
  }
}

async function measure(cwd: string, rounds: number, validate: () => number): Promise<Map<string, number[]>> {
  const times = new Map<string, number[]>();
  const note = (name: string, value: number): void => addToGroup(times, name, value);
  const timed = async <T>(name: string, action: () => Promise<T>): Promise<T> => {
    const start = performance.now();
    const result = await action();
    note(name, performance.now() - start);
    return result;
  };
  const uriOf = (file: string): string => pathToFileURL(join(cwd, file)).href;
  const textOf = (file: string): string => readFileSync(join(cwd, file), 'utf8');

  const client = new LanguageClient(cwd);
  try {
    await timed('start to first findings', async () => {
      await client.start(cwd);
      await client.check(uriOf('tenon.yaml'), textOf('tenon.yaml'));
    });
    for (let round = 0; round < rounds; round++) {
      note('validate, uncached', validate());
      for (const [name, [file, right, wrong]] of Object.entries(EDITS)) {
        for (let press = 0; press < PRESSES; press++) {
          const isWrong = press % 2 === 0;
          const text = `${textOf(file).replace(right, isWrong ? wrong : right)}# ${round} ${press}\n`;
          const count = await timed(name, async () => {
            await client.check(uriOf(file), text);
            // An answer comes after all the findings that were sent before it.
            await client.connection.sendRequest('textDocument/hover', { textDocument: { uri: 'untitled:x' } });
            return [...client.findings.values()]
              .flatMap(({ diagnostics }) => diagnostics)
              .filter((one) => one.severity === 1).length;
          });
          if (count > 0 !== isWrong) throw new Error(`An edit to ${file} left ${count} errors.`);
        }
      }
      const file = 'workflows/workflow_0.yaml';
      const lines = textOf(file).split('\n');
      const line = lines.findIndex((one) => one.includes('steps.related.'));
      const position = { line, character: Number(lines[line]?.indexOf('.total')) + 1 };
      const params = { textDocument: { uri: uriOf(file) }, position };
      const items = await timed('completion of a field', () =>
        client.connection.sendRequest(CompletionRequest.type, params),
      );
      if (!Array.isArray(items) || items.length === 0) throw new Error('There was no completion.');
    }
  } finally {
    await client.stop();
  }
  return times;
}
