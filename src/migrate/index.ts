import { type Compilation, compile } from '../compiler/compile.ts';
import { packOf } from '../compiler/packs/pack.ts';
import { byCodeUnit } from '../expr/value.ts';
import type { Ref } from '../plan/reference.ts';
import { UserError } from '../plan/user-error.ts';
import { compareContract } from '../review/breaking/index.ts';
import { type FileChange, withChanges } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { pruneAllowedCallers, rewriteCalls, rewriteExtends } from './calls.ts';
import { MigrationContext, type MigrationQuestion, type MigrationRequest } from './context.ts';
import { expandWholeObjects } from './expand.ts';
import { showField } from './fields.ts';
import type { ContractSide } from './mapping.ts';
import { rewritePolicies } from './policies.ts';
import { rewriteResultReads } from './reads.ts';
import { rewriteTests } from './tests.ts';

export interface Migration {
  /** The fields that change their place. `to` is null for one that is dropped. */
  mapping: { side: ContractSide; from: string; to: string | null; reason: string }[];
  callers: Ref[];
  /** While there are any, there are no changes. */
  questions: MigrationQuestion[];
  /** What still validates, but may behave differently. */
  notes: string[];
  changes: FileChange[];
  /** The catalog as the changes would leave it. */
  outcome: { tree: SourceTree; compilation: Compilation };
}

/** Works out how to move every caller from one definition to another. It writes nothing. */
export async function planMigration(
  tree: SourceTree,
  compilation: Compilation,
  request: MigrationRequest,
): Promise<Migration> {
  const texts = new Map<string, string>();
  let outcome = { tree, compilation };
  const apply = async ({ files }: MigrationContext): Promise<void> => {
    const changes = files.changes();
    if (changes.length === 0) return;
    const foreign = changes.find(({ path }) => packOf(compilation.packs, path));
    if (foreign) throw new UserError(`Nothing was changed: ${foreign.path} would have to, and is a pack's.`, 1);
    for (const { path, after } of changes) texts.set(path, after);
    const changed = withChanges(outcome.tree, changes);
    outcome = { tree: changed, compilation: await compile(changed, { lock: false }) };
  };

  let job = new MigrationContext(tree, compilation, request);
  expandWholeObjects(job);
  if (job.questions.size === 0) {
    await apply(job);
    if (texts.size > 0) job = new MigrationContext(outcome.tree, outcome.compilation, request);
    for (const rewrite of [
      rewriteResultReads,
      rewriteCalls,
      rewriteExtends,
      rewritePolicies,
      rewriteTests,
      pruneAllowedCallers,
    ])
      rewrite(job);
  }
  const questions = [...job.questions.values()];
  if (questions.length === 0) {
    await apply(job);
    noteChangedOutputs(job, compilation, outcome.compilation);
  }
  const changes = [...texts].map(([path, after]) => ({ path, before: tree.read(path)?.toString(), after }));
  return {
    mapping: movedFields(job),
    callers: [...new Set([...job.calls.map(({ caller }) => caller), ...job.heirs])].map(({ kind, name }) => ({
      kind,
      name,
    })),
    questions,
    notes: [...job.notes],
    changes: questions.length > 0 ? [] : changes.sort((a, b) => byCodeUnit(a.path, b.path)),
    outcome,
  };
}

function movedFields({ mappings }: MigrationContext): Migration['mapping'] {
  return Object.values(mappings)
    .flatMap(({ side, moves }) =>
      moves.map(({ from, to, reason }) => ({ side, from: showField(from), to: to && showField(to), reason })),
    )
    .filter(({ from, to }) => from !== to);
}

/** A workflow without `output` that hands on the result is also called from outside the catalog. */
function noteChangedOutputs(job: MigrationContext, before: Compilation, after: Compilation): void {
  for (const user of job.users.filter(({ kind, output }) => kind === 'workflow' && output === undefined)) {
    const verdicts = compareContract(
      'output',
      { type: before.typing.outputOf(user) },
      { type: after.typing.outputOf(user) },
    );
    for (const { field, message } of verdicts.filter(({ level }) => level !== 'compatible'))
      job.notes.add(`The output of workflow ${user.name} changes: ${`${field} ${message}`.trim()}.`);
  }
}
