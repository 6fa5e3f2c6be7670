// Tests the risks of `diff` on generated changes. It runs both versions of a catalog on a simulated host, and checks
// `RULES` against what the host observes. The tests make a short run, and the benchmark suite `changes` a long one.

import { type Compilation, compile, IncrementalCache } from '../../src/compiler/compile.ts';
import { EMPTY_CONVERSATION } from '../../src/engine/chat/conversation.ts';
import { canonicalJson, type JsonObject } from '../../src/expr/value.ts';
import { chatOf } from '../../src/plan/definition.ts';
import type { Plan } from '../../src/plan/plan.ts';
import type { Ref } from '../../src/plan/reference.ts';
import { varsOf } from '../../src/plan/settings.ts';
import { triggersOf } from '../../src/plan/trigger.ts';
import { stepIndexOf } from '../../src/plan/walk.ts';
import { compareSides, compileSides, type DiffSides, type ReportedRisk } from '../../src/review/diff/index.ts';
import type { DiffSide } from '../../src/review/diff/sides.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';
import type { SourceTree } from '../../src/source/tree.ts';
import { type CatalogFiles, generateCatalog, Random } from './catalog.ts';
import { type Edit, MUTATIONS, REFACTORINGS } from './edits.ts';
import { type Observation, SimulatedHost, type Trial, type Write } from './simulated-host.ts';

export const RULES = {
  missed: 'the world saw something else, and there was no risk',
  noisy: 'a refactoring raised a risk',
  repeated: 'one edit raised several risks',
  unsound: 'the world saw something else after a refactoring, so the generator or the interpreter is wrong',
};

export interface Violation {
  rule: keyof typeof RULES;
  /** `checkChanges({ seed, count: 1 })` starts again from this catalog. */
  seed: number;
  edit: string;
  /** The differences that the host observed, or the risks. */
  evidence: string[];
  before: CatalogFiles;
  after: CatalogFiles;
}

export interface CheckSummary {
  catalogs: number;
  runs: number;
  /** Counts, keyed by the name of the edit. */
  edits: Map<string, { made: number; noticed: number; risky: number }>;
  violations: Violation[];
}

/** A kind of catalog, and the edits that are made to it. */
export interface ChangeGenerator {
  catalog(random: Random): CatalogFiles;
  mutations: Record<string, Edit>;
  refactorings: Record<string, Edit>;
}

export const STEP_CHANGES: ChangeGenerator = {
  catalog: generateCatalog,
  mutations: MUTATIONS,
  refactorings: REFACTORINGS,
};

export interface CheckOptions {
  generator?: ChangeGenerator;
  /** The seed of the first catalog. Each further catalog uses the next number. */
  seed: number;
  /** The least number of valid changes to check. */
  count: number;
  /** Replaces the `diff` of this checkout, such as with another version of it. */
  risksOf?(sides: DiffSides): ReportedRisk[] | Promise<ReportedRisk[]>;
}

const [EDITS_PER_CATALOG, TRIALS, MESSAGES] = [16, 8, 3];

export async function checkChanges({
  generator = STEP_CHANGES,
  seed: first,
  count,
  risksOf = (sides) => compareSides(sides).risks,
}: CheckOptions): Promise<CheckSummary> {
  const outcome: CheckSummary = { catalogs: 0, runs: 0, edits: new Map(), violations: [] };
  for (let [seed, made] = [first, 0]; made < count; seed++) {
    const random = new Random(seed);
    const files = generator.catalog(random);
    const memory = new IncrementalCache();
    const original = await compile(treeOf(files), { cache: memory, lock: false });
    if (!original.ok) continue;
    outcome.catalogs++;
    const baseline = observe(original, seed, outcome);
    for (let tried = 0; tried < EDITS_PER_CATALOG; tried++) {
      const isRefactoring = random.chance(30);
      const [edit, apply] = random.pick(Object.entries(isRefactoring ? generator.refactorings : generator.mutations));
      const edited: CatalogFiles = JSON.parse(JSON.stringify(files));
      if (apply(edited, random) === false || canonicalJson(edited) === canonicalJson(files)) continue;
      const forward = await compileSides(treeOf(files), treeOf(edited), memory);
      if (!forward.head.ok) continue;
      // A reversed edit is a new kind of edit: a step is inlined, a lock is removed, a role is dropped.
      const isBackwards = random.chance(40);
      const ordered = <T>(first: T, second: T): [T, T] => (isBackwards ? [second, first] : [first, second]);
      const [[before, after], [base, head]] = [ordered(files, edited), ordered(forward.base, forward.head)];
      const risks = (await risksOf({ base, head })).map(({ code, message }) => `${message} (${code})`);
      const evidence = differences(
        ...ordered(
          baseline,
          observe(forward.head, seed, outcome, reusableObservations(baseline, files, edited, forward.head)),
        ),
        head,
      );

      const broken: Record<Violation['rule'], string[] | false> = {
        missed: !isRefactoring && risks.length === 0 && evidence,
        noisy: isRefactoring && risks,
        repeated: risks.length > 1 && risks,
        unsound: isRefactoring && evidence,
      };
      for (const [rule, found] of Object.entries(broken) as [Violation['rule'], string[] | false][]) {
        if (!found || found.length === 0) continue;
        outcome.violations.push({
          rule,
          seed,
          edit: isBackwards ? `${edit}, backwards` : edit,
          evidence: found,
          before,
          after,
        });
      }
      const tally = outcome.edits.get(edit) ?? { made: 0, noticed: 0, risky: 0 };
      outcome.edits.set(edit, {
        made: tally.made + 1,
        noticed: tally.noticed + Number(evidence.length > 0),
        risky: tally.risky + Number(risks.length > 0),
      });
      made++;
    }
  }
  return outcome;
}

function treeOf(files: CatalogFiles): SourceTree {
  return memoryTree(
    Object.fromEntries(Object.entries(files).map(([path, content]) => [path, JSON.stringify(content)])),
  );
}

/** The runs of one definition, and its schedules. */
interface Observed {
  runs: Observation[];
  schedules: string;
}

/**
 * Returns the observations of the definitions that are not edited and call no edited definition. They need not be run
 * again.
 */
function reusableObservations(
  baseline: Map<string, Observed>,
  files: CatalogFiles,
  edited: CatalogFiles,
  { calls, discovery }: DiffSide,
): Map<string, Observed> {
  const isEdited = (file: string): boolean => JSON.stringify(files[file]) !== JSON.stringify(edited[file]);
  if (isEdited('tenon.yaml')) return new Map();
  const changed = discovery.definitions.filter(({ file }) => isEdited(file));
  const touched = new Set([...changed, ...calls.callersOf(...changed)].map(({ name }) => name));
  return new Map([...baseline].filter(([name]) => !touched.has(name)));
}

/** Runs every definition, and returns the observations by its name. */
function observe(
  { plan }: Compilation,
  seed: number,
  outcome: CheckSummary,
  baseline = new Map<string, Observed>(),
): Map<string, Observed> {
  const environments = [null, ...Object.keys(plan.settings.environments)];
  return new Map(
    plan.definitions().map((definition) => {
      const same = baseline.get(definition.name);
      if (same) return [definition.name, same];
      const runs = Array.from({ length: definition.kind === 'tool' ? 2 : TRIALS }, (_, index) => {
        const random = new Random(seed * TRIALS + index);
        const input = { n: random.below(15), ...(random.chance(40) && { m: random.below(9) }) };
        const environment = environments[index % 2] ?? null;
        const trial: Trial = {
          seed: seed * TRIALS + index,
          input,
          environment,
          vars: varsOf(plan.settings, environment),
        };
        return chatOf(definition)
          ? converse(plan, definition, trial)
          : new SimulatedHost(plan, definition, trial).run();
      });
      outcome.runs += runs.length;
      const schedules = triggersOf(definition).map((trigger) => (trigger.kind === 'cron' ? trigger.cron : ''));
      return [definition.name, { runs, schedules: canonicalJson(schedules) }];
    }),
  );
}

/** Sends the trial's input as each message of one conversation, and returns the first run. */
function converse(plan: Plan, chat: Ref, trial: Trial): Observation {
  const input = { ...(trial.input as JsonObject), message: 'Go on.' };
  const conversation = { head: EMPTY_CONVERSATION };
  const runs = Array.from({ length: MESSAGES }, (_, index) =>
    new SimulatedHost(plan, chat, { ...trial, seed: trial.seed + index, input, conversation }).run(),
  );
  return runs.reduceRight((next, run) => ({ ...run, next }));
}

function differences(oldRuns: Map<string, Observed>, newRuns: Map<string, Observed>, head: Compilation): string[] {
  const secretsOf = (all: Map<string, Observed>): string[] =>
    [...all.values()].flatMap(({ runs }) => runs.flatMap(({ secrets }) => [...secrets]));
  // A model is only called through an agent, so its secret may appear just because an agent is reached for the first
  // time.
  const baseline = new Set([
    ...secretsOf(oldRuns),
    ...(secretsOf(oldRuns).some((secret) => secret.includes('models.'))
      ? []
      : secretsOf(newRuns).filter((secret) => secret.includes('models.'))),
  ]);
  const found = [...new Set(secretsOf(newRuns))]
    .filter((secret) => !baseline.has(secret))
    .map((secret) => `The secret goes there: ${secret}`);
  const [gone, added] = [
    [...oldRuns.keys()].filter((name) => !newRuns.has(name)),
    [...newRuns.keys()].filter((name) => !oldRuns.has(name)),
  ];
  for (const [name, after] of newRuns) {
    const before = oldRuns.get(name) ?? (added[0] === name ? oldRuns.get(gone[0] ?? '') : undefined);
    if (!before) continue;
    const writes = [...before.runs, ...after.runs].some((run) => run.writes.length > 0);
    if (writes && before.schedules !== after.schedules) found.push(`${name} runs at other times`);
    for (const [index, run] of after.runs.entries()) {
      const difference = differenceOf(before.runs[index] as Observation, run, head);
      if (difference) found.push(`${name}, trial ${index}: ${difference}`);
    }
  }
  return found;
}

function differenceOf(before: Observation, after: Observation, head: Compilation): string | undefined {
  const requests = (writes: Write[]): string[] => writes.map(({ request }) => request).sort();
  const [oldRequests, newRequests] = [requests(before.writes), requests(after.writes)];
  // A new or earlier guard may stop a run, which then makes only writes that it made before, and cleans up.
  const stop = after.failures.find(
    ({ where, writes, isRefusal }) =>
      !before.failures.some((failure) => failure.where === where && (!isRefusal || failure.writes <= writes)),
  );
  if (stop && after.hasFailed) {
    const own = after.writes.filter((write, index) => index < stop.writes || !isCleanup(write, head));
    if (without(requests(own), oldRequests).length === 0) return undefined;
  }
  if (canonicalJson(oldRequests) !== canonicalJson(newRequests))
    return `loses ${without(oldRequests, newRequests)} and gains ${without(newRequests, oldRequests)}`;
  const locked = (writes: Write[]): string[] =>
    writes.flatMap(({ request, locks }) => locks.map((lock) => `${lock} ${request}`));
  const [unlocked] = without(locked(before.writes), locked(after.writes));
  if (unlocked) return `writes without the lock ${unlocked}`;
  const isKept = ({ about, approvers }: Observation['approvals'][number]): boolean =>
    after.approvals.some(
      (other) => other.about === about && (!approvers || other.approvers?.every((role) => approvers.includes(role))),
    );
  // A call that a policy now denies needs no approval first.
  const lost = stop && after.hasFailed ? undefined : before.approvals.find((approval) => !isKept(approval));
  if (lost) return `does not ask ${lost.approvers ?? 'anyone'} about: ${lost.about}`;
  const later = before.next && after.next && differenceOf(before.next, after.next, head);
  return later && `the next message ${later}`;
}

function without(items: string[], others: string[]): string[] {
  const left = [...others];
  return items.filter((item) => !left.includes(item) || !left.splice(left.indexOf(item), 1));
}

function isCleanup({ site }: Write, { plan }: Compilation): boolean {
  const definition = plan.find(site.definition);
  let position = definition && stepIndexOf(definition).get(site.step.id);
  while (position && position.slot !== 'undo' && position.slot !== 'finally') position = position.parent;
  return position !== undefined;
}
