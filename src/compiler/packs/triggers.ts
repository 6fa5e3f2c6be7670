import type { Definition } from '../../plan/definition.ts';
import { triggersOf } from '../../plan/trigger.ts';
import { childOf } from '../../schema/pointer.ts';
import { childPlace, keyPlace } from '../diagnostics/finding.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { LowerContext } from '../lower/lowering.ts';
import type { OpenPack } from './open.ts';
import { packOf, showPack } from './pack.ts';

/** No pack starts runs unasked: each workflow that has triggers keeps or loses them as our entry says. */
export function decideTriggers(all: Definition[], packs: OpenPack[], { origins, report }: LowerContext): Definition[] {
  if (packs.length === 0) return all;
  const triggered = new Map(packs.map((pack) => [pack, [] as string[]]));
  const decided = all.map((one) => {
    const pack = one.kind === 'workflow' && packOf(packs, origins.of(one).file);
    const [trigger] = triggersOf(one);
    if (pack && (trigger || origins.isBroken(one))) triggered.get(pack)?.push(one.name);
    if (!pack || !trigger) return one;
    const isWanted = childOf(pack.entry.triggers, one.name);
    if (isWanted === undefined) {
      report({
        code: 'pack-setting',
        at: pack.at,
        message: `The workflow \`${one.name}\` of the pack ${showPack(pack)} has triggers, which would start runs.`,
        hint: `Write \`{ from: "${pack.name}", triggers: { ${one.name}: true } }\` to let them, or \`false\` not to.`,
        related: [{ at: origins.of(trigger), message: 'The pack has it here.' }],
      });
    }
    if (isWanted !== false) return one;
    const { triggers: _dropped, ...quiet } = one;
    if (origins.isBroken(one)) origins.markBroken(quiet);
    return origins.set(quiet, origins.of(one));
  });
  for (const [pack, names] of triggered) {
    for (const name of Object.keys(pack.entry.triggers ?? {}).filter((one) => pack.isFound && !names.includes(one))) {
      const message = `The pack ${showPack(pack)} has no workflow \`${name}\` with triggers.`;
      const at = keyPlace(childPlace(pack.at, 'triggers', name));
      report({ code: 'unknown-reference', at, message, ...didYouMean(name, names) });
    }
  }
  return decided;
}
