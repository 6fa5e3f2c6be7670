import type { Json } from '../../expr/value.ts';
import { groupBy } from '../../plan/collections.ts';
import { UserError } from '../../plan/user-error.ts';
import type { SimulationTrace } from '../trace.ts';
import type { Scenario } from '../virtual-host.ts';
import { type CatalogHints, comparisonSignature } from './hints.ts';
import { fitsTypes, mayKeepRealValue, placeholdersFor, type SensitiveValue } from './placeholders.ts';
import { RunRoute } from './route.ts';
import type { ScenarioTemplate } from './scenario-template.ts';

/** The search ends after runs with this many notes in all. What is left then gets its first stand-in. */
const MAX_SEARCH_COST = 2_000_000;
/** What a run costs besides its notes. */
const RUN_COST = 50;
const SMALL_GROUP = 8;

/**
 * Replaces every sensitive value. It starts from the real ones, which take the right route, and swaps them for as
 * long as the route holds, halving a group that breaks it. Gives back the slots that had to keep their values.
 */
export async function anonymize(
  draft: ScenarioTemplate,
  hints: CatalogHints,
  play: (scenario: Scenario) => Promise<SimulationTrace>,
): Promise<SensitiveValue[]> {
  const candidates = (slot: SensitiveValue): Generator<Json> => placeholdersFor(slot, hints, draft.secrets.texts);
  const firsts = new Map(draft.slots.map((slot) => [slot, candidates(slot).next().value as Json | undefined]));
  const kept: SensitiveValue[] = [];
  let work = 0;
  const routeNow = async (): Promise<RunRoute> => {
    const trace = await play(draft.scenario());
    work += RUN_COST + trace.notes.length + draft.slots.length;
    return new RunRoute(trace);
  };
  let route = await routeNow();
  const holds = async (): Promise<boolean> => (await routeNow()).partsFrom(route) === undefined;

  /** Each group is one field, in all the items of a list. */
  async function swap(groups: SensitiveValue[][]): Promise<void> {
    const slots = groups.flat();
    if (await tryAll(slots, (slot) => firsts.get(slot) as Json)) return;
    if (slots.length === 1) return swapOne(slots[0] as SensitiveValue);
    // One by one, a long list would take as many runs as it has items.
    if (groups.length === 1 && slots.length > SMALL_GROUP && (await tryAll(slots, alike()))) {
      for (const slot of slots) if (slot.value === slot.real) kept.push(slot);
      return;
    }
    const parts = groups.length > 1 ? groups : slots.map((slot) => [slot]);
    await swap(parts.slice(0, parts.length >> 1));
    await swap(parts.slice(parts.length >> 1));
  }

  async function tryAll(slots: SensitiveValue[], choose: (slot: SensitiveValue) => Json): Promise<boolean> {
    for (const slot of slots) slot.value = choose(slot);
    if (work > MAX_SEARCH_COST || (await holds())) return true;
    for (const slot of slots) slot.value = slot.real;
    return false;
  }

  /** Gives values that compare with the catalog's own as the real ones do. */
  function alike(): (slot: SensitiveValue) => Json {
    const found = new Map<string, Json>();
    return (slot) => {
      const wanted = comparisonSignature(slot.real, hints);
      const known = found.get(wanted);
      if (known !== undefined && known !== slot.real && fitsTypes(known, slot.types)) return known;
      for (const value of candidates(slot)) {
        if (comparisonSignature(value, hints) === wanted) return found.set(wanted, value).get(wanted) as Json;
      }
      return mayKeepRealValue(slot, hints) ? slot.real : (firsts.get(slot) as Json);
    };
  }

  async function swapOne(slot: SensitiveValue): Promise<void> {
    for (slot.value of candidates(slot)) if (work > MAX_SEARCH_COST || (await holds())) return;
    slot.value = mayKeepRealValue(slot, hints) ? slot.real : (firsts.get(slot) as Json);
    if (slot.value === slot.real) kept.push(slot);
    else route = await routeNow();
  }

  const [stuck] = draft.slots.filter((slot) => firsts.get(slot) === undefined && !mayKeepRealValue(slot, hints));
  if (stuck)
    throw new UserError(`No stand-in was found that fits the schema of ${stuck.place}, so nothing was recorded.`, 1);
  const filled = draft.slots.filter((one) => firsts.get(one) !== undefined);
  const fields = groupBy(filled, (slot) => slot.place);
  await swap([...fields.values()]);
  return kept;
}
