// Selects and runs the tests of `tenon test`.
import type { Compilation, SourceLocation, TestFile } from '../compiler/index.ts';
import type { Definition } from '../plan/definition.ts';
import type { TestCase } from '../plan/format/test.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import { suggest } from '../plan/suggest.ts';
import { UserError } from '../plan/user-error.ts';
import { checkMocks, checkState } from './check-mocks.ts';
import type { Coverage } from './coverage.ts';
import { checkTest, type TestFailure } from './expect.ts';
import { simulate } from './simulate.ts';
import type { SimulationOptions } from './virtual-host.ts';

export interface SelectedTest {
  source: TestFile;
  index: number;
  test: TestCase;
}

export interface TestResult {
  definition: Ref;
  name: string;
  file: string;
  status: 'passed' | 'failed';
  duration_ms: number;
  failures: (Omit<TestFailure, 'at'> & SourceLocation)[];
}

/** Selects the tests of the definition or the file called `name`, or else the tests whose own names contain `name`. */
export function selectTests({ tests, plan }: Compilation, name: string | undefined): SelectedTest[] {
  const all = tests.flatMap((source) => source.cases.map((test, index) => ({ source, index, test })));
  if (name === undefined) return all;
  const isNamed = (ref: Ref): boolean => ref.name === name || refKey(ref) === name;
  const ofDefinition = all.filter(({ source }) => isNamed(source) || source.file === name.replace(/^\.\//, ''));
  if (ofDefinition.length > 0) return ofDefinition;
  const untested = plan.definitions().find(isNamed);
  if (untested)
    throw new UserError(
      `The ${untested.kind} ${untested.name} has no tests. Write ${untested.name}.test.yaml beside it.`,
    );
  const matching = all.filter(({ test }) => test.name.toLowerCase().includes(name.toLowerCase()));
  if (matching.length > 0) return matching;
  const suggestion = suggest(
    name,
    all.flatMap(({ source, test }) => [source.name, test.name]),
  );
  throw new UserError(
    `No definition, file or test is named "${name}".${suggestion ? ` Did you mean "${suggestion}"?` : ''}`,
  );
}

/** Runs one test. It adds to the coverage only if it passes. */
export async function runTest(
  compilation: Compilation,
  options: SimulationOptions,
  { source, index, test }: SelectedTest,
  coverage?: Coverage,
): Promise<TestResult> {
  const { kind, name, file } = source;
  const startedAt = performance.now();
  const target = compilation.plan.find(source) as Definition;
  const place = { file, path: [index] };
  let failures = [...checkMocks(compilation, target, test, place), ...checkState(target, test, place)];
  if (failures.length === 0) {
    const trace = await simulate(options, target, test);
    failures = checkTest(test, trace, place);
    if (failures.length === 0) coverage?.add(trace.events);
  }
  return {
    definition: { kind, name },
    name: test.name,
    file,
    status: failures.length === 0 ? 'passed' : 'failed',
    duration_ms: Math.round(performance.now() - startedAt),
    failures: failures.map(({ at, ...rest }) => ({ ...rest, ...compilation.locations.of(at).location })),
  };
}
