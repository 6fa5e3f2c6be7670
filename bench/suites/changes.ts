// Generated changes to generated catalogs: `diff` must flag what the outside world notices, once, and no refactoring.
import { CHAT_CHANGES } from '../changes/chats.ts';
import { checkChanges, RULES, STEP_CHANGES } from '../changes/check.ts';
import { MODEL_CHANGES } from '../changes/models.ts';
import { printTable, printTargets } from '../report.ts';
import type { Options } from '../suite.ts';

const MOST_SHOWN = 10;

export default async function changes({ sizes = [10_000] }: Options): Promise<void> {
  const batches = sizes.flatMap((size) => [
    { generator: STEP_CHANGES, count: size, what: 'steps' },
    { generator: MODEL_CHANGES, count: Math.ceil(size / 5), what: 'models and agents' },
    { generator: CHAT_CHANGES, count: Math.ceil(size / 5), what: 'chats' },
  ]);
  for (const { generator, count, what } of batches) {
    const start = performance.now();
    const { catalogs, runs, edits, violations } = await checkChanges({ generator, seed: 1, count });
    const made = [...edits.values()].reduce((sum, tally) => sum + tally.made, 0);
    const seconds = Math.round((performance.now() - start) / 1000);
    console.log(`\n### ${made} changes to the ${what} of ${catalogs} catalogs, with ${runs} runs, in ${seconds} s`);
    printTable(
      ['Edit', 'Made', 'Noticed by the world', 'With a risk'],
      [...edits].sort().map(([edit, tally]) => [edit, ...[tally.made, tally.noticed, tally.risky].map(String)]),
    );
    printTargets(
      Object.entries(RULES).map(([rule, what]) => ({
        what: `Changes where ${what}`,
        found: violations.filter((one) => one.rule === rule).length,
        atMost: 0,
      })),
    );
    for (const { rule, seed, edit, evidence } of violations.slice(0, MOST_SHOWN)) {
      console.log(`Seed ${seed}, ${edit}: ${RULES[rule]}. ${evidence[0]}`);
    }
    if (violations.length > 0) process.exitCode = 1;
  }
}
