// `tenon test`: runs the catalog's tests with mocks and a virtual clock, and reports results and coverage.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { printLog, showProgress } from '../../commands/render/terminal.ts';
import { originOf } from '../../compiler/index.ts';
import { refKey } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import { Coverage } from '../../testing/coverage.ts';
import { renderJunit, renderText, reportOf } from '../../testing/report.ts';
import { runTest, selectTests, type TestResult } from '../../testing/run.ts';
import { TemporaryRelease } from '../../testing/temporary-release.ts';
import type { SimulationOptions } from '../../testing/virtual-host.ts';
import { compileValidCatalog } from '../catalog.ts';

interface Options {
  env?: string;
  coverage?: boolean;
  minCoverage?: string;
  format?: 'text' | 'json' | 'junit';
}

const test: CommandAction<Options> = async ([name], options) => {
  const { env, json, format = json ? 'json' : 'text' } = options;
  if (json && format !== 'json') throw new UserError(`--json and --format ${format} exclude each other.`);
  const minimum = options.minCoverage === undefined ? undefined : parsePercentage(options.minCoverage);
  const compilation = await compileValidCatalog({ json: format === 'json' });
  const { plan, tree } = compilation;
  validateEnvironment(plan, env);
  const selected = selectTests(compilation, name);
  const coverage = options.coverage || minimum !== undefined ? new Coverage() : undefined;

  const tools = new TemporaryRelease(tree, compilation, printLog);
  const simulation: SimulationOptions = { plan, environment: env, callTool: (call) => tools.call(call) };
  const results: TestResult[] = [];
  try {
    for (const each of selected) {
      if (process.stderr.isTTY) showProgress(`${results.length}/${selected.length} ${each.test.name}`);
      results.push(await runTest(compilation, simulation, each, coverage));
    }
  } finally {
    showProgress('');
    await tools.close();
  }

  const tested = new Set(selected.map(({ source }) => refKey(source)));
  const isOutsidePacks = (node: object): boolean => !originOf(node, compilation).pack;
  const measured = plan
    .definitions()
    .filter((each) => (name === undefined ? isOutsidePacks(each) : tested.has(refKey(each))));
  const policies = name === undefined ? plan.settings.policies.filter(isOutsidePacks) : [];
  const report = reportOf(results, coverage?.report(measured, policies, compilation), minimum);
  if (format === 'json') printJson(report);
  else process.stdout.write(format === 'junit' ? renderJunit(report) : renderText(report, tree, process.stdout));
  return report.ok ? 0 : 1;
};

function parsePercentage(text: string): number {
  const percent = /^\d+(\.\d+)?%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (percent <= 100) return percent;
  throw new UserError(`--min-coverage takes a percentage from 0 to 100, not "${text}".`);
}

export default test;
