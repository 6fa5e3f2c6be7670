// Checks how definitions refer to each other: that names are valid and resolve, and that calls form no cycle.
import { callsOf, type StepCall } from '../../plan/call-graph.ts';
import type { Skill } from '../../plan/definition.ts';
import { caseFoldName, type Kind, NAME_PATTERN, type Ref, refKey } from '../../plan/reference.ts';
import { findCycles } from '../cycles.ts';
import type { Reporter } from '../diagnostics/diagnostic.ts';
import type { DefinitionSummary, TrackedCatalog } from '../draft.ts';
import { type Pack, packOf, showPack } from '../packs/pack.ts';
import type { DefinitionFile } from '../parse/discover.ts';
import { checkChatLinks } from './chats.ts';
import { checkDeprecations } from './deprecation.ts';
import { checkModelLinks } from './models.ts';
import { ReferenceChecker } from './references.ts';
import { checkVariables } from './variables.ts';

type SummariesByKey = Map<string, DefinitionSummary>;

/** `unlisted` returns the kinds whose folders could not be read. */
export function checkLinks(catalog: TrackedCatalog, unlisted: () => Kind[], report: Reporter): void {
  const task = catalog.tracker.define('links', () => {
    const byKey = new Map(catalog.summaries().map((summary) => [summary.key, summary]));
    const references = new ReferenceChecker(byKey, unlisted(), report);
    checkCalls(catalog, byKey, references, report);
    checkBases(catalog, byKey, references, report);
    checkChatLinks(catalog, report);
    checkDeprecations(catalog, references, report);
    checkVariables(catalog, report);
  });
  task.run();
  catalog.tracker.define('model links', () => checkModelLinks(catalog, report)).run();
}

function checkCalls(
  catalog: TrackedCatalog,
  byKey: SummariesByKey,
  references: ReferenceChecker,
  report: Reporter,
): void {
  const { origins } = catalog;
  const isMissingOrAbstract = (target: string): boolean => !byKey.has(target) || !!byKey.get(target)?.isAbstract;
  for (const { key, calls } of byKey.values()) {
    if (!calls?.some(isMissingOrAbstract)) continue;
    for (const { target } of callsOf(catalog.definition(key))) {
      references.check(target, origins.of(target));
      const callee = byKey.get(refKey(target));
      if (!callee?.isAbstract || callee.isBroken) continue;
      const message = `The skill \`${target.name}\` has no steps, so it can only be extended.`;
      report({ code: 'invalid-value', at: origins.of(target), message });
    }
  }

  const edgesOf = (from: string): { from: string; to: string; index: number }[] =>
    byKey.get(from)?.calls?.map((to, index) => ({ from, to, index })) ?? [];
  for (const { edge, route } of findCycles(byKey.keys(), edgesOf, ({ to }) => to)) {
    const { target } = callsOf(catalog.definition(edge.from))[edge.index] as StepCall;
    const hint = 'To do something again, use `repeat` or `states`, which have a bound.';
    report({ code: 'call-cycle', at: origins.of(target), message: `These calls form a cycle: ${route}.`, hint });
  }
}

/** Checks that each skill's `extends` names a skill, and that following it ends. */
function checkBases(
  catalog: TrackedCatalog,
  byKey: SummariesByKey,
  references: ReferenceChecker,
  report: Reporter,
): void {
  const { origins } = catalog;
  const bases = new Map<string, string>();
  for (const { key, base } of byKey.values()) if (base) bases.set(key, base);
  const writtenBase = (key: string): Ref => (catalog.definition(key) as Skill).extends as Ref;
  for (const [key, base] of bases) {
    if (!byKey.has(base)) references.check(writtenBase(key), origins.of(writtenBase(key)));
  }
  // A skill has at most one base, so its own key stands for that edge.
  const edgesOf = (key: string): string[] => (bases.has(key) ? [key] : []);
  for (const { edge, route } of findCycles(bases.keys(), edgesOf, (key) => bases.get(key) as string)) {
    const message = `\`extends\` leads in a circle: ${route}.`;
    report({ code: 'call-cycle', at: origins.of(writtenBase(edge)), message });
  }
}

/** Checks that names are well formed, and would stay distinct on a file system that ignores letter case. */
export function checkFileNames(files: DefinitionFile[], packs: Pack[], report: Reporter): void {
  const seen = new Map<string, DefinitionFile>();
  for (const current of files) {
    const { kind, name } = current;
    const at = { file: current.file, line: 1, column: 1 };
    if (!NAME_PATTERN.test(name)) {
      const hint = 'Rename the file. A name has letters, digits, `_` and `-`, and does not start with `-`.';
      report({ code: 'invalid-name', at, message: `\`${name}\` is not a valid name for a ${kind}.`, hint });
    }
    const key = refKey({ kind, name: caseFoldName(name) });
    const first = seen.get(key);
    if (!first) seen.set(key, current);
    else {
      const pack = packOf(packs, first.file);
      const where = pack ? `The pack ${showPack(pack)}, in ${first.file},` : first.file;
      const message = `${where} already defines the ${kind} \`${first.name}\`${pack ? `, as ${current.file} does` : ''}.`;
      const hint = 'Rename one of them. Subfolders, endings and letter case do not set names apart.';
      report({ code: 'duplicate-name', at, message, hint });
    }
  }
}
