// `tenon migrate`: moves every caller of a definition to its replacement, and rewrites arguments, reads of the result,
// policies and tests to match.
import type { Compilation } from '../compiler/index.ts';
import { compile, packOf } from '../compiler/index.ts';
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
  /** The fields whose path changes. `to` is null for a field that is dropped. */
  mapping: { side: ContractSide; from: string; to: string | null; reason: string }[];
  callers: Ref[];
  /** What the user must decide first. If there is any question, `changes` is empty. */
  questions: MigrationQuestion[];
  /** Warnings about places that remain valid but may behave differently. */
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
    const inPack = changes.find(({ path }) => packOf(compilation.packs, path));
    if (inPack) throw new UserError(`Nothing was changed: ${inPack.path} would have to, and is a pack's.`, 1);
    for (const { path, after } of changes) texts.set(path, after);
    const changed = withChanges(outcome.tree, changes);
    outcome = { tree: changed, compilation: await compile(changed, { lock: false }) };
  };

  let context = new MigrationContext(tree, compilation, request);
  expandWholeObjects(context);
  if (context.questions.size === 0) {
    await apply(context);
    if (texts.size > 0) context = new MigrationContext(outcome.tree, outcome.compilation, request);
    for (const rewrite of [
      rewriteResultReads,
      rewriteCalls,
      rewriteExtends,
      rewritePolicies,
      rewriteTests,
      pruneAllowedCallers,
    ])
      rewrite(context);
  }
  const questions = [...context.questions.values()];
  if (questions.length === 0) {
    await apply(context);
    noteChangedOutputs(context, compilation, outcome.compilation);
  }
  const changes = [...texts].map(([path, after]) => ({ path, before: tree.read(path)?.toString(), after }));
  return {
    mapping: movedFields(context),
    callers: [...new Set([...context.calls.map(({ caller }) => caller), ...context.derivedSkills])].map(
      ({ kind, name }) => ({
        kind,
        name,
      }),
    ),
    questions,
    notes: [...context.notes],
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

/**
 * A workflow without `output` that passes on the result changes its own output. Its callers may be outside the catalog,
 * so this adds a note.
 */
function noteChangedOutputs(context: MigrationContext, before: Compilation, after: Compilation): void {
  for (const workflow of context.transitiveCallers.filter(
    ({ kind, output }) => kind === 'workflow' && output === undefined,
  )) {
    const differences = compareContract(
      'output',
      { type: before.typing.outputOf(workflow) },
      { type: after.typing.outputOf(workflow) },
    );
    for (const { field, message } of differences.filter(({ level }) => level !== 'compatible'))
      context.notes.add(`The output of workflow ${workflow.name} changes: ${`${field} ${message}`.trim()}.`);
  }
}
