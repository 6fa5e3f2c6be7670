// `tenon migrate`: rewrites every caller, policy and test of a definition to use its replacement.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { tableLines } from '../../commands/render/table.ts';
import { printDiagnostics } from '../../compiler/lazy.ts';
import { type Migration, planMigration } from '../../migrate/index.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { UserError } from '../../plan/user-error.ts';
import { compileAllowingDeprecated, withoutDeprecationErrors } from '../allow-deprecated.ts';
import { parseKind, requireDefinition } from '../lookup.ts';
import { type WriteChangesOptions, writeChanges } from '../write-changes.ts';

interface Options extends WriteChangesOptions {
  map?: string[];
  set?: string[];
  kind?: string;
}

const migrate: CommandAction<Options> = async (names, options) => {
  const { json, map: maps = [], set: sets = [] } = options;
  const compilation = await compileAllowingDeprecated({ json });
  const [old, replacement] = findOldAndReplacement(compilation.plan, names, options.kind);
  const migration = await planMigration(compilation.tree, compilation, { old, replacement, maps, sets });
  const { mapping, callers, questions, notes, changes, outcome } = migration;
  const report = { mapping, callers, questions, notes };
  if (!json) process.stderr.write(mappingText(migration));

  if (questions.length > 0) {
    if (json) printJson({ ok: false, changes, ...report });
    const lines = questions.map(({ at, side, field, message }) => [
      `${at}: the ${`${side} ${field}`.trim()} ${message}`,
    ]);
    throw new UserError(['Nothing was changed.', ...tableLines(lines)].join('\n  '));
  }
  const result = withoutDeprecationErrors(outcome.compilation);
  if (!result.ok) {
    await printDiagnostics(result, outcome.tree, process.stderr);
    if (json) printJson({ ok: false, changes: [], ...report, diagnostics: result.diagnostics });
    throw new UserError('Nothing was changed, because the catalog would have the errors above.', 1);
  }
  writeChanges(compilation.tree.directory, changes, options, report);
  if (!json) for (const line of tableLines(notes.map((note) => [note]))) process.stderr.write(`check: ${line}\n`);
  return 0;
};
export default migrate;

function findOldAndReplacement(plan: Plan, names: string[], kindOption: string | undefined): [Definition, Definition] {
  const [from = '', to = ''] = names.map((name) => name.normalize('NFC'));
  const withOldName = plan.definitions().filter(({ name }) => name === from);
  const withReplacement = withOldName.filter(({ kind }) => plan.find({ kind, name: to }));
  if (kindOption === undefined && withReplacement.length > 1) {
    throw new UserError(
      `Several kinds have these names. Give ${withReplacement.map(({ kind }) => `--kind ${kind}`).join(' or ')}.`,
    );
  }
  const kind =
    kindOption === undefined ? ((withReplacement[0] ?? withOldName[0])?.kind ?? 'tool') : parseKind(kindOption);
  const [old, replacement] = [
    requireDefinition(plan, { kind, name: from }),
    requireDefinition(plan, { kind, name: to }),
  ];
  if (old === replacement) throw new UserError(`The old and the new ${kind} are both ${from}.`);
  if (replacement.deprecated) {
    const { use } = replacement.deprecated;
    throw new UserError(`The ${kind} ${to} is deprecated itself.${use ? ` Its replacement is ${use}.` : ''}`);
  }
  return [old, replacement];
}

function mappingText({ mapping }: Migration): string {
  const rows = mapping.map(({ side, from, to, reason }) => [side, from, '->', to ?? '(dropped)', `(${reason})`]);
  return tableLines(rows)
    .map((line) => `${line}\n`)
    .join('');
}
