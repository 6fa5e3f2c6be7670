// Generated catalogs against a model of the outside world, with faults at every point. No rule may break.
import { sweep } from '../executions/sweep.ts';
import { printTargets } from '../report.ts';
import type { Options } from '../suite.ts';

export default async function executions({
  sizes: [wanted = 1_000_000, firstCatalog = 1] = [],
}: Options): Promise<void> {
  const began = performance.now();
  const { catalogs, executions, violations } = await sweep(firstCatalog, wanted);
  const seconds = Math.round((performance.now() - began) / 1000);
  console.log(
    `\n${executions.toLocaleString('en')} executions of ${catalogs.toLocaleString('en')} catalogs, in ${seconds} s`,
  );
  for (const { catalog, scenario, message } of violations.slice(0, 20)) {
    console.log(`Catalog ${catalog}, ${JSON.stringify(scenario)}: ${message}`);
  }
  printTargets([{ what: 'rules broken', found: violations.length, atMost: 0 }]);
}
