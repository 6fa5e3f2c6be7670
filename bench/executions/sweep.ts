// Runs generated catalogs many times, injecting a crash, a cancellation, a failure and a stall at every point of a run.
import { compile } from '../../src/compiler/compile.ts';
import { Execution, type ExecutionOptions } from '../../src/engine/execution.ts';
import type { Plan } from '../../src/plan/plan.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';
import { printTargets } from '../report.ts';
import { generateCatalog } from './catalog.ts';
import { simulateChat } from './chat.ts';
import { generateChatCatalog } from './chat-catalog.ts';
import { type FaultScenario, type Interpreter, simulate } from './faulty-host.ts';
import { Violation } from './invariants.ts';

const FAULTS = ['crash', 'cancel', 'failure', 'stall'] as const;
/** A longer run gets faults at only this many evenly spaced points, because each point costs a whole execution. */
const MAX_FAULT_POINTS = 40;

/** A kind of generated catalog, with the simulation that checks it. */
export interface Subject {
  generate(seed: number): Record<string, string>;
  simulate: typeof simulate;
}

export const WORKFLOWS: Subject = { generate: generateCatalog, simulate };
export const CHATS: Subject = { generate: generateChatCatalog, simulate: simulateChat };

export interface FoundViolation {
  catalog: number;
  scenario: FaultScenario;
  rule: string;
  message: string;
}

export interface SweepResult {
  catalogs: number;
  /** One execution is two concurrent runs of a catalog's workflow, or four messages to its chat. */
  executions: number;
  /** The first violation of each invariant in each catalog. */
  violations: FoundViolation[];
}

/** Catalogs are numbered by their seeds. Pass `interpret` to check a different interpreter. */
export async function sweep(
  subject: Subject,
  firstCatalog: number,
  executions: number,
  interpret = (start: ExecutionOptions): Interpreter => new Execution(start),
): Promise<SweepResult> {
  const result: SweepResult = { catalogs: 0, executions: 0, violations: [] };
  while (result.executions < executions) {
    const catalog = firstCatalog + result.catalogs++;
    const plan = await planOf(subject, catalog);
    const rules = new Set<string>();
    const run = (scenario: FaultScenario): number => {
      result.executions++;
      try {
        return subject.simulate(plan, interpret, scenario);
      } catch (error) {
        const rule = error instanceof Violation ? error.rule : 'exception';
        if (!rules.has(rule)) result.violations.push({ catalog, scenario, rule, message: (error as Error).message });
        rules.add(rule);
        return 0;
      }
    };
    for (let seed = 0; seed < 30; seed++) run({ seed, failurePercent: 5 + seed });
    const scenario = { seed: catalog, failurePercent: catalog % 2 === 0 ? 0 : 12 };
    const inputs = run(scenario);
    for (let after = 0; after < inputs; after += Math.ceil(inputs / MAX_FAULT_POINTS)) {
      for (const kind of FAULTS) run({ ...scenario, fault: { kind, after } });
    }
  }
  return result;
}

/**
 * Compiles a generated catalog. A retry that `validate` rejects as unsafe is run anyway, because an older release may
 * contain one, and the engine must then stop safely.
 */
async function planOf({ generate }: Subject, catalog: number): Promise<Plan> {
  const { plan, diagnostics } = await compile(memoryTree(generate(catalog)));
  const mistake = diagnostics.find(({ severity, code }) => severity === 'error' && code !== 'unsafe-retry');
  if (mistake) throw new Error(`Generated catalog ${catalog} is invalid. ${mistake.file}: ${mistake.message}`);
  return plan;
}

/** Sweeps, and prints what it found. */
export async function reportSweep(subject: Subject, firstCatalog: number, wanted: number): Promise<void> {
  const began = performance.now();
  const { catalogs, executions, violations } = await sweep(subject, firstCatalog, wanted);
  const seconds = Math.round((performance.now() - began) / 1000);
  console.log(
    `\n${executions.toLocaleString('en')} executions of ${catalogs.toLocaleString('en')} catalogs, in ${seconds} s`,
  );
  for (const { catalog, scenario, message } of violations.slice(0, 20)) {
    console.log(`Catalog ${catalog}, ${JSON.stringify(scenario)}: ${message}`);
  }
  printTargets([{ what: 'rules broken', found: violations.length, atMost: 0 }]);
}
