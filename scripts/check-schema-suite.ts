// Runs the JSON Schema Test Suite through the compiler's checks of a schema and the runtime's validation of values.
// Usage: tsx scripts/check-schema-suite.ts SUITE_FOLDER [--verbose]   (the folder holds draft2020-12/ and remotes/)
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Origins } from '../src/compiler/origins.ts';
import { lowerSchema } from '../src/compiler/schema/index.ts';
import { isObject, type Json } from '../src/expr/value.ts';
import { validateWithDefaults } from '../src/schema/validate.ts';

interface Group {
  description: string;
  schema: Json;
  tests: { description: string; data: Json; valid: boolean }[];
}

const MAX_REFUSED_SHARE = 0.05;
const REMOTE = /"\$(ref|dynamicRef)":"http:\/\/localhost:1234\//g;
const [suite, verbose] = process.argv.slice(2);
if (!suite) throw new Error('Give the folder of the suite.');

const read = (path: string): Json => JSON.parse(readFileSync(join(suite, path), 'utf8'));

function load(path: string): Json | undefined {
  return existsSync(join(suite as string, 'remotes', path)) ? read(join('remotes', path)) : undefined;
}

/**
 * Compiles a schema as if the suite's remote schemas were files of a catalog. The schema's own path comes from its
 * `$id`. If it does not compile as written, its remote URLs are replaced by relative paths.
 */
function lower(schema: Json): { lowered: ReturnType<typeof lowerSchema>; errors: string[] } {
  const id = isObject(schema) && typeof schema.$id === 'string' ? schema.$id : '';
  const file = /^http:\/\/localhost:1234\/(.*)$/.exec(id)?.[1]?.replace(/[^/]*$/, 'case.json') ?? 'case.json';
  const up = '../'.repeat(file.split('/').length - 1);
  const text = JSON.stringify(schema);
  const attempt = (source: string): ReturnType<typeof lower> => {
    const errors: string[] = [];
    const lowered = lowerSchema(
      JSON.parse(source),
      { file, path: [] },
      {
        origins: new Origins(),
        load,
        report: ({ severity, message }) => severity === 'warning' || errors.push(message),
      },
    );
    return { lowered, errors };
  };
  const asWritten = attempt(text);
  return asWritten.errors.length === 0 ? asWritten : attempt(text.replace(REMOTE, `"$$$1":"${up}`));
}

function run(folder: string): Record<'passed' | 'refused' | 'format asserted' | 'wrong', number> {
  const counts = { passed: 0, refused: 0, 'format asserted': 0, wrong: 0 };
  for (const file of readdirSync(join(suite as string, folder)).filter((name) => name.endsWith('.json'))) {
    for (const group of read(join(folder, file)) as unknown as Group[]) {
      const { lowered, errors } = lower(group.schema);
      if (errors.length > 0) {
        // A valid schema may be refused only as unsupported, never as malformed.
        const isUnsupported = errors.some((message) => message.includes('not supported'));
        counts[isUnsupported ? 'refused' : 'wrong'] += group.tests.length;
        if (verbose || !isUnsupported)
          console.log(`${isUnsupported ? 'refused' : 'WRONG'} ${file}: ${group.description}: ${errors[0]}`);
        continue;
      }
      for (const test of group.tests) {
        const result = validateWithDefaults(lowered, test.data);
        const asserted = file === 'format.json' && !result.ok && result.problem.includes('in the format');
        const verdict = result.ok === test.valid ? 'passed' : asserted ? 'format asserted' : 'wrong';
        counts[verdict]++;
        if (verdict === 'wrong') console.log(`WRONG ${file}: ${group.description}: ${test.description}`);
      }
    }
  }
  console.log(folder, counts);
  return counts;
}

const required = run('draft2020-12');
run('draft2020-12/optional/format');
const total = Object.values(required).reduce((sum, count) => sum + count);
process.exitCode = required.wrong === 0 && required.passed > 0 && required.refused <= total * MAX_REFUSED_SHARE ? 0 : 1;
