import type { Deprecation } from '../../plan/definition.ts';
import type { RawContract } from '../../plan/format/files.ts';
import { KINDS, type Ref, refKey } from '../../plan/reference.ts';
import { childPlace, type Place } from '../diagnostics/finding.ts';
import { type Lowering, omitUndefined } from './lowering.ts';

const CALLER_KINDS = KINDS.filter((kind) => kind !== 'tool');

/** `isDefined` takes a `refKey`. It is needed since an entry of `allow` may leave out its kind. */
export function lowerDeprecation(
  raw: RawContract['deprecated'],
  place: Place,
  isDefined: (key: string) => boolean,
  lowering: Lowering,
): Deprecation | undefined {
  if (typeof raw !== 'object') return raw ? lowering.origins.set({}, place) : undefined;
  const allow = raw.allow?.flatMap((entry, index) =>
    lowerCaller(entry, childPlace(place, 'allow', index), isDefined, lowering),
  );
  const deprecation = omitUndefined({
    use: raw.use?.normalize('NFC'),
    reason: lowering.text(raw.reason, childPlace(place, 'reason')),
    allow: allow?.length ? allow : undefined,
  });
  // The callers that a lost entry was meant to allow are not reported as well.
  return lowering.isDamaged(childPlace(place, 'allow'))
    ? lowering.placeholder(deprecation, place)
    : lowering.origins.set(deprecation, place);
}

function lowerCaller(entry: string, place: Place, isDefined: (key: string) => boolean, lowering: Lowering): Ref[] {
  const [, prefix, name = entry] = /^([a-z]+?)s?[:/ ](.+)$/.exec(entry) ?? [];
  const given = CALLER_KINDS.find((kind) => kind === prefix);
  const candidates = (given ? [given] : CALLER_KINDS).map((kind) => ({
    kind,
    name: (given ? name : entry).normalize('NFC'),
  }));
  const found = candidates.filter((ref) => isDefined(refKey(ref)));
  if (found.length > 1) {
    const hint = `Write ${found.map((ref) => `\`${refKey(ref)}\``).join(' or ')}.`;
    lowering.report({
      code: 'invalid-deprecation',
      at: place,
      message: `Definitions of several kinds have the name \`${entry}\`.`,
      hint,
    });
    return found.map((ref) => lowering.placeholder(ref, place));
  }
  return (found.length > 0 ? found : candidates.slice(-1)).map((ref) => lowering.origins.set(ref, place));
}
