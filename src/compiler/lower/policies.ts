import picomatch from 'picomatch/posix';
import type { Effect } from '../../plan/definition.ts';
import type { RawPolicy } from '../../plan/format/settings.ts';
import type { Policy } from '../../plan/settings.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';
import { type Lowering, omitUndefined } from './lowering.ts';

/**
 * Lowers the `policies` of tenon.yaml. `linkPolicies` later fills in their `successors`, which are the replacements of
 * the deprecated tools that they name.
 */
export function lowerPolicies(raw: RawPolicy[] = [], place: Place, lowering: Lowering): Policy[] {
  const named = new Map<string, Place>();
  return raw.flatMap((one, index) => {
    const at = childPlace(place, index);
    const first = named.get(one.name);
    if (first) {
      const related = [{ at: first, message: 'It is first used here.' }];
      const message = `Another policy has the name \`${one.name}\`.`;
      lowering.report({ code: 'duplicate-name', at: childPlace(at, 'name'), message, related });
    } else named.set(one.name, childPlace(at, 'name'));
    return lowerPolicy(one, at, lowering);
  });
}

function lowerPolicy(raw: RawPolicy, place: Place, lowering: Lowering): Policy {
  const at = (key: keyof RawPolicy): Place => childPlace(place, key);
  const written = raw.tools === undefined ? undefined : [lowering.literalText(raw.tools, at('tools'))].flat();
  const hasInvalidTarget = lowering.hasErrorWithin(at('tools')) || lowering.hasErrorAt(at('effect'));
  const hasNoTarget = !written && !raw.effect;
  if (hasNoTarget && !hasInvalidTarget) {
    const hint = 'For every tool, write `tools: "*"`.';
    lowering.report({ code: 'missing-key', at: place, message: 'A policy needs `tools` or `effect`.', hint });
  }
  if (raw.approvers && raw.then !== 'approve') {
    lowering.reportMisplaced(at('approvers'), '`approvers` has no effect without `then: approve`.');
  }
  const policy = omitUndefined<Policy>({
    name: lowering.literalText(raw.name, at('name')),
    tools: written && { written, pattern: written.map(globToPattern).join('|') },
    effects: raw.effect && effectsOf(raw.effect, raw),
    successors: [],
    if: lowering.condition(raw.if, at('if')),
    decision: raw.then,
    approvers: lowering.literalText(raw.approvers, at('approvers')),
    reason: lowering.literalText(lowering.text(raw.reason, at('reason')), at('reason')),
  });
  return hasInvalidTarget || hasNoTarget ? lowering.placeholder(policy, place) : lowering.origins.set(policy, place);
}

/** Returns the source of a regular expression that matches the same tool names as the glob. */
export function globToPattern(glob: string): string {
  return picomatch.makeRe(glob.normalize('NFC'), { nonegate: true, noextglob: true }).source;
}

/**
 * A policy that restricts writes covers destructive tools too, because its author cannot mean to let deletions through.
 */
function effectsOf(effect: Effect, raw: RawPolicy): Effect[] {
  return effect === 'write' && raw.then !== 'allow' ? ['write', 'destructive'] : [effect];
}
