import { byCodeUnit } from '../../expr/value.ts';
import { childPlace, type Place } from '../diagnostics/finding.ts';
import type { Lowering } from './lowering.ts';

/** A section of tenon.yaml whose entries have names, sorted by them. */
export function lowerNamedEntries<Raw, Entry>(
  raw: Record<string, Raw> | undefined,
  place: Place,
  lowering: Lowering,
  lowerEntry: (raw: Raw, place: Place, lowering: Lowering) => Entry,
): Record<string, Entry> {
  const entries = Object.entries(raw ?? {}).sort(([a], [b]) => byCodeUnit(a, b));
  const all = Object.fromEntries(
    entries.map(([name, one]) => [name, lowerEntry(one, childPlace(place, name), lowering)]),
  );
  const mayLackEntries = lowering.isDamaged(place) || lowering.isCut({ ...place, path: [] });
  return mayLackEntries ? lowering.placeholder(all, place) : lowering.origins.set(all, place);
}
