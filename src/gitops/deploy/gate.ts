// Validates, tests and builds one version of the catalog for the `Deployer`. This file is the entry of lib/gate.js. It
// runs as a child process, so that it neither delays the server's requests nor leaves the compiler's memory in the
// server.

import type { Compilation } from '../../compiler/index.ts';
import { compileCached, summarizeValidation, writeRelease } from '../../compiler/index.ts';
import { fieldsRead } from '../../expr/tree.ts';
import { expressionsIn } from '../../plan/expressions.ts';
import { type Plan, secretsOfPlan } from '../../plan/plan.ts';
import { expressionsOfServer } from '../../plan/settings.ts';
import { pluralize } from '../../plan/wording.ts';
import { folderTree } from '../../source/folder-tree.ts';
import { gitTree } from '../../source/git-tree.ts';
import { cleanCommit } from '../../source/repository.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { runTest, selectTests } from '../../testing/run.ts';
import { TemporaryRelease } from '../../testing/temporary-release.ts';
import type { SimulationOptions } from '../../testing/virtual-host.ts';
import type { BuildDiagnostic, BuildRequest, BuildResult } from './deployer.ts';
import { checkInstalledPackages, packageHint } from './packages.ts';

/** The environment variables that programs need in order to start, on Unix and on Windows. */
const SYSTEM_VARIABLE =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|TMPDIR|LD_LIBRARY_PATH|VIRTUAL_ENV|PYTHONPATH|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|ESBUILD_BINARY_PATH|PATHEXT|SYSTEMROOT|SYSTEMDRIVE|COMSPEC|TEMP|TMP|USERPROFILE|(LOCAL)?APPDATA)$/i;

/**
 * Removes from this process every environment variable but the system's and those that the catalog reads as `env.NAME`.
 * This is an allow list because a server also holds secrets that no catalog declares, such as its cloud credentials.
 */
function keepOnlyTestVariables(plan: Plan, otherSecrets: string[]): void {
  const tools = plan.definitions().filter(({ kind }) => kind === 'tool');
  const toolExpressions = tools.flatMap(expressionsIn).map(({ expr }) => expr);
  const namesRead = fieldsRead('env', [
    ...toolExpressions,
    ...Object.values(plan.settings.servers).flatMap(expressionsOfServer),
  ]);
  const secrets = [...secretsOfPlan(plan), ...otherSecrets];
  for (const name of Object.keys(process.env)) {
    if (secrets.includes(name) || !(SYSTEM_VARIABLE.test(name) || namesRead.includes(name))) delete process.env[name];
  }
}

const MAX_DIAGNOSTICS = 50;
const NO_SECRETS_HINT =
  "Tests get none of the server's secrets, and only the variables that the catalog reads as `env.NAME`: mock a step that needs more.";

/**
 * Builds the release if the catalog passes. A commit must also pass its tests; the working tree only has to be valid.
 */
async function checkAndBuild({ root, commit, releaseFolder, secrets }: BuildRequest): Promise<BuildResult> {
  const tree = commit === null ? folderTree(root) : await gitTree(root, commit);
  if (!tree.read(SETTINGS_FILE)) return refusal(`The catalog has no ${SETTINGS_FILE}.`);
  const { compilation } = await compileCached(tree);
  const errors = compilation.diagnostics.filter(({ severity }) => severity === 'error');
  if (!compilation.ok)
    return refusal(summarizeValidation(compilation) + (commit === null ? '' : packageHint(compilation)), errors);
  const packageProblem = commit && (await checkInstalledPackages(compilation, tree.directory, commit));
  if (packageProblem) return refusal(packageProblem);
  const failed = commit === null ? undefined : await runTests(tree, compilation, secrets);
  if (!failed)
    await writeRelease(tree, compilation, releaseFolder, { commit: commit ?? (await cleanCommit(root, [])) });
  return failed ?? {};
}

/**
 * Runs the tests as `tenon test` would on a machine that has none of the server's secrets. Returns undefined if they
 * pass.
 */
async function runTests(
  tree: SourceTree,
  compilation: Compilation,
  secrets: string[],
): Promise<BuildResult | undefined> {
  const { plan } = compilation;
  keepOnlyTestVariables(plan, secrets);
  const tools = new TemporaryRelease(tree, compilation, () => {});
  const diagnostics: BuildDiagnostic[] = [];
  let [failed, hint] = [0, ''];
  try {
    for (const test of selectTests(compilation, undefined)) {
      let hasToolFailed = false;
      const callTool: SimulationOptions['callTool'] = async (call) => {
        const outcome = await tools.call(call);
        hasToolFailed ||= outcome.error !== undefined;
        return outcome;
      };
      const { name, status, failures } = await runTest(compilation, { plan, callTool }, test);
      if (status === 'passed') continue;
      failed++;
      if (hasToolFailed) hint = ` ${NO_SECRETS_HINT}`;
      diagnostics.push(
        ...failures.map((problem) => ({ ...problem, code: 'test-failed', message: `${name}: ${problem.message}` })),
      );
    }
  } finally {
    await tools.close();
  }
  return failed > 0 ? refusal(`${pluralize(failed, 'test')} failed.${hint}`, diagnostics) : undefined;
}

function refusal(summary: string, all: BuildDiagnostic[] = []): BuildResult {
  const diagnostics = all
    .slice(0, MAX_DIAGNOSTICS)
    .map(({ code, file, line, column, message }) => ({ code, file, line, column, message }));
  return { failure: { message: summary, findings: diagnostics } };
}

const result = await checkAndBuild(JSON.parse(process.argv[2] as string)).catch((error: Error) =>
  refusal(error.message),
);
process.send?.(result, () => process.exit());
