import { join } from 'node:path';
import { catalog, node } from './command.ts';
import { lockAndBuild } from './release.ts';

/** Builds a catalog of tools. A `code` key holds the source of the tool's handler. */
export async function buildTools(tools, files = {}) {
  const written = Object.entries(tools).flatMap(([name, { code, ...tool }]) =>
    code === undefined
      ? [[`tools/${name}.yaml`, tool]]
      : [
          [`tools/${name}.yaml`, { ...tool, handler: `./${name}.ts` }],
          [`tools/${name}.ts`, code],
        ],
  );
  const directory = catalog({ ...Object.fromEntries(written), ...files });
  await lockAndBuild(directory);
  return directory;
}

const DRIVER = `
  import { json } from 'node:stream/consumers';
  const { open } = await import('./dist/runtime.mjs');
  const tenon = await open({ state: './state' });
  const runs = [];
  for (const stage of await json(process.stdin)) {
    runs.push(...(await Promise.all(stage.map(([name, input = {}]) => tenon.run(name, input, { kind: 'tool' })))));
  }
  await tenon.close();
  console.log(JSON.stringify(runs));`;

/** Calls tools in one process, through the bundle. A stage is a list of `[name, input]` that run side by side. */
export async function callTools(directory, stages, env = {}) {
  const result = await node(directory, ['--input-type=module', '-e', DRIVER], { env, input: JSON.stringify(stages) });
  return { runs: result.json, log: result.stderr };
}

/** Calls each named tool in turn, and gives the runs by name. */
export async function callEach(directory, names, env = {}) {
  const stages = names.map((name) => [[name]]);
  const { runs, log } = await callTools(directory, stages, env);
  return { runs: Object.fromEntries(names.map((name, index) => [name, runs[index]])), log };
}

export const runBundle = (directory, args, options = {}) =>
  node(directory, [join('dist', 'runtime.mjs'), ...args], options);
