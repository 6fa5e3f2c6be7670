// The limits on what a pack may do to the catalog that lists it. A pack cannot call that catalog's definitions, pass a
// policy on to one of them, import its code, or start runs without being allowed to.
import { callsOf } from '../../plan/call-graph.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Ref } from '../../plan/reference.ts';
import { triggersOf } from '../../plan/trigger.ts';
import { childOf } from '../../schema/pointer.ts';
import type { CatalogCode } from '../code/catalog-code.ts';
import { childPlace, didYouMean, keyPlace, type Place, type Reporter } from '../diagnostics/diagnostic.ts';
import type { DraftPlan, TrackedCatalog } from '../draft.ts';
import type { LowerContext } from '../lower/lowering.ts';
import type { ListedPack } from './open.ts';
import { isInPack, packOf, showPack } from './pack.ts';

/** Checks that each definition in a pack refers only to that pack and to the packs that it lists. */
export function checkPackReferences(catalog: TrackedCatalog, packs: () => ListedPack[], report: Reporter): void {
  if (packs().length === 0) return;
  const { plan, origins } = catalog;
  const task = catalog.tracker.define('pack references', (key) => {
    const definition = catalog.definition(key);
    const pack = packOf(packs(), origins.of(definition).file);
    if (!pack) return;
    for (const [ref, at] of referencesOf(definition, catalog)) {
      const target = plan.find(ref);
      const targetPack = target && packOf(packs(), origins.of(target).file);
      if (!target || targetPack === pack || pack.needs.some(({ root }) => targetPack && root === targetPack.root))
        continue;
      // A step that is inherited from a skill in another pack is checked with that skill.
      if (!isInPack(pack, at.file)) continue;
      const message = `The pack ${showPack(pack)} uses the ${ref.kind} \`${ref.name}\`, which is neither its own nor of a pack that it lists.`;
      report({ code: 'invalid-pack', at, message, related: [{ at: origins.of(target), message: 'It is here.' }] });
    }
  });
  for (const { key } of catalog.summaries()) task.run(key);
}

function referencesOf(definition: Definition, { origins }: DraftPlan): [Ref, Place][] {
  const { kind, deprecated } = definition;
  const base = definition.kind === 'skill' ? definition.extends : undefined;
  const targets = [...callsOf(definition).map(({ target }) => target), ...(base ? [base] : [])];
  const references = targets.map((target): [Ref, Place] => [target, origins.of(target)]);
  if (deprecated?.use !== undefined) {
    references.push([{ kind, name: deprecated.use }, childPlace(origins.of(deprecated), 'use')]);
  }
  return references;
}

/** Checks that a pack's code imports only its own files and npm packages. */
export function checkPackImports({ modules }: CatalogCode, packs: ListedPack[], report: Reporter): void {
  if (packs.length === 0) return;
  for (const { id, imports, npm } of modules.values()) {
    const pack = !npm && packOf(packs, id);
    const outside = pack && [...imports.values()].find((other) => !modules.get(other)?.npm && !isInPack(pack, other));
    if (!outside) continue;
    const message = `The import of ${outside} leaves the pack ${showPack(pack)}.`;
    report({ code: 'invalid-pack', at: { file: id, line: 1, column: 1 }, message });
  }
}

/** Keeps or removes the triggers of a pack's workflow, as the pack's entry in tenon.yaml says. The entry must say. */
export function applyPackTriggers(
  workflow: Extract<Definition, { kind: 'workflow' }>,
  packs: ListedPack[],
  { origins, report }: LowerContext,
): Definition {
  const pack = packOf(packs, origins.of(workflow).file);
  const [trigger] = triggersOf(workflow);
  if (!pack || !trigger) return workflow;
  const isWanted = childOf(pack.entry.triggers, workflow.name);
  if (isWanted === undefined) {
    report({
      code: 'pack-setting',
      at: pack.at,
      message: `The workflow \`${workflow.name}\` of the pack ${showPack(pack)} has triggers, which would start runs.`,
      hint: `Write \`{ from: "${pack.name}", triggers: { ${workflow.name}: true } }\` to let them, or \`false\` not to.`,
      related: [{ at: origins.of(trigger), message: 'The pack has it here.' }],
    });
  }
  if (isWanted !== false) return workflow;
  const { triggers: _removed, ...withoutTriggers } = workflow;
  if (origins.isBroken(workflow)) origins.markBroken(withoutTriggers);
  return origins.set(withoutTriggers, origins.of(workflow));
}

/**
 * Checks that each name under a pack entry's `triggers` is a workflow of that pack that has triggers.
 * `declared` returns a definition as it was before `applyPackTriggers`.
 */
export function checkPackTriggers(
  packs: ListedPack[],
  keys: string[],
  declared: (key: string) => Definition | undefined,
  { origins, report }: LowerContext,
): void {
  for (const pack of packs) {
    const hasTriggers = (workflow: Definition | undefined): workflow is Definition =>
      !!workflow &&
      packOf(packs, origins.of(workflow).file) === pack &&
      (triggersOf(workflow).length > 0 || origins.isBroken(workflow));
    for (const name of pack.isFound ? Object.keys(pack.entry.triggers ?? {}) : []) {
      if (hasTriggers(declared(`workflow:${name}`))) continue;
      const workflows = keys.filter((key) => key.startsWith('workflow:')).map(declared);
      const names = workflows.filter(hasTriggers).map((workflow) => workflow.name);
      const message = `The pack ${showPack(pack)} has no workflow \`${name}\` with triggers.`;
      const at = keyPlace(childPlace(pack.at, 'triggers', name));
      report({ code: 'unknown-reference', at, message, ...didYouMean(name, names) });
    }
  }
}
