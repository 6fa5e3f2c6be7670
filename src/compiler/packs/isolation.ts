import { callsOf } from '../../plan/call-graph.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Ref } from '../../plan/reference.ts';
import type { CatalogCode } from '../code/catalog-code.ts';
import { childPlace, type Place, type Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import type { OpenPack } from './open.ts';
import { isInPack, packOf, showPack } from './pack.ts';

/** A pack stands alone. It cannot call our definitions, pass a policy on to one, or import our code. */
export function checkPackIsolation(draft: DraftPlan, code: CatalogCode, packs: OpenPack[], report: Reporter): void {
  if (packs.length === 0) return;
  const { plan, origins } = draft;
  for (const definition of plan.definitions()) {
    const pack = packOf(packs, origins.of(definition).file);
    for (const [ref, at] of pack ? referencesOf(definition, draft) : []) {
      const target = plan.find(ref);
      const home = target && packOf(packs, origins.of(target).file);
      if (!pack || !target || home === pack || pack.needs.some(({ root }) => home && root === home.root)) continue;
      // A base in another pack is judged where it is written.
      if (!isInPack(pack, at.file)) continue;
      const message = `The pack ${showPack(pack)} uses the ${ref.kind} \`${ref.name}\`, which is neither its own nor of a pack that it lists.`;
      report({ code: 'invalid-pack', at, message, related: [{ at: origins.of(target), message: 'It is here.' }] });
    }
  }
  for (const { id, imports, npm } of code.modules.values()) {
    const pack = !npm && packOf(packs, id);
    const stray = pack && [...imports.values()].find((one) => !code.modules.get(one)?.npm && !isInPack(pack, one));
    if (!stray) continue;
    const message = `The import of ${stray} leaves the pack ${showPack(pack)}.`;
    report({ code: 'invalid-pack', at: { file: id, line: 1, column: 1 }, message });
  }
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
