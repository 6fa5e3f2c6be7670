// The entry of lib/gate.js. A process of its own neither holds up a server's requests nor leaves it a compiler's memory.

import type { Compilation } from '../../compiler/compile.ts';
import { writeRelease } from '../../compiler/emit/index.ts';
import { compileCached } from '../../compiler/incremental/disk-cache.ts';
import { summarizeValidation } from '../../compiler/report/index.ts';
import { pluralize } from '../../plan/wording.ts';
import { folderTree } from '../../source/folder-tree.ts';
import { gitTree } from '../../source/git-tree.ts';
import { cleanCommit } from '../../source/repository.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { RealTools } from '../../testing/real-tools.ts';
import { runTest, selectTests } from '../../testing/run.ts';
import type { SimulationOptions } from '../../testing/virtual-host.ts';
import type { GateDiagnostic, GateRequest, GateResult } from './order.ts';
import { packageAdvice, stalePackage } from './packages.ts';
import { keepOnlyTestVariables } from './test-variables.ts';

const MOST_FINDINGS = 50;
const NO_SECRETS =
  "Tests get none of the server's secrets, and only the variables that the catalog reads as `env.NAME`: mock a step that needs more.";

async function judge({ root, commit, out, secrets }: GateRequest): Promise<GateResult> {
  const tree = commit === null ? folderTree(root) : await gitTree(root, commit);
  if (!tree.read(SETTINGS_FILE)) return refusal(`The catalog has no ${SETTINGS_FILE}.`);
  const { compilation } = await compileCached(tree);
  const errors = compilation.diagnostics.filter(({ severity }) => severity === 'error');
  if (!compilation.ok)
    return refusal(summarizeValidation(compilation) + (commit === null ? '' : packageAdvice(compilation)), errors);
  const stale = commit && (await stalePackage(compilation, tree.directory, commit));
  if (stale) return refusal(stale);
  const failed = commit === null ? undefined : await test(tree, compilation, secrets);
  if (!failed) await writeRelease(tree, compilation, out, { commit: commit ?? (await cleanCommit(root, [])) });
  return failed ?? {};
}

/** Runs the tests as `tenon test` does on a machine that has none of the server's secrets. */
async function test(tree: SourceTree, compilation: Compilation, secrets: string[]): Promise<GateResult | undefined> {
  const { plan } = compilation;
  keepOnlyTestVariables(plan, secrets);
  const tools = new RealTools(tree, compilation, () => {});
  const findings: GateDiagnostic[] = [];
  let [failed, advice] = [0, ''];
  try {
    for (const chosen of selectTests(compilation, undefined)) {
      let hasToolFailed = false;
      const callTool: SimulationOptions['callTool'] = async (call) => {
        const outcome = await tools.call(call);
        hasToolFailed ||= outcome.error !== undefined;
        return outcome;
      };
      const { name, status, failures } = await runTest(compilation, { plan, callTool }, chosen);
      if (status === 'passed') continue;
      failed++;
      if (hasToolFailed) advice = ` ${NO_SECRETS}`;
      findings.push(...failures.map((each) => ({ ...each, code: 'test-failed', message: `${name}: ${each.message}` })));
    }
  } finally {
    await tools.close();
  }
  return failed > 0 ? refusal(`${pluralize(failed, 'test')} failed.${advice}`, findings) : undefined;
}

function refusal(summary: string, all: GateDiagnostic[] = []): GateResult {
  const findings = all
    .slice(0, MOST_FINDINGS)
    .map(({ code, file, line, column, message }) => ({ code, file, line, column, message }));
  return { objection: { message: summary, findings } };
}

const judgement = await judge(JSON.parse(process.argv[2] as string)).catch((error: Error) => refusal(error.message));
process.send?.(judgement, () => process.exit());
