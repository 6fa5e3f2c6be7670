// Generated catalogs against a model of the outside world, with faults at every point. No rule may break.
import { reportSweep, WORKFLOWS } from '../executions/sweep.ts';
import type { Options } from '../suite.ts';

export default function executions({ sizes: [wanted = 1_000_000, firstCatalog = 1] = [] }: Options): Promise<void> {
  return reportSweep(WORKFLOWS, firstCatalog, wanted);
}
