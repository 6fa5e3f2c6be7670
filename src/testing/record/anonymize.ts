import type { RunEvent } from '../../engine/run-event.ts';
import type { Json } from '../../expr/value.ts';
import { groupBy } from '../../plan/collections.ts';
import { UserError } from '../../plan/user-error.ts';
import { type SimulationTrace, statusOf } from '../trace.ts';
import type { Scenario } from '../virtual-host.ts';
import {
  type CatalogHints,
  comparisonSignature,
  fitsTypes,
  mayKeepRealValue,
  placeholdersFor,
  type SensitiveValue,
} from './placeholders.ts';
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
  template: ScenarioTemplate,
  hints: CatalogHints,
  simulateScenario: (scenario: Scenario) => Promise<SimulationTrace>,
): Promise<SensitiveValue[]> {
  const candidates = (sensitive: SensitiveValue): Generator<Json> =>
    placeholdersFor(sensitive, hints, template.sensitiveTexts.texts);
  const firstPlaceholders = new Map(
    template.sensitiveValues.map((sensitive) => [sensitive, candidates(sensitive).next().value as Json | undefined]),
  );
  const kept: SensitiveValue[] = [];
  let work = 0;
  const currentRoute = async (): Promise<RunRoute> => {
    const trace = await simulateScenario(template.scenario());
    work += RUN_COST + trace.events.length + template.sensitiveValues.length;
    return new RunRoute(trace);
  };
  let route = await currentRoute();
  const keepsRoute = async (): Promise<boolean> => (await currentRoute()).firstDifference(route) === undefined;

  /** Each group is one field, in all the items of a list. */
  async function swap(groups: SensitiveValue[][]): Promise<void> {
    const sensitiveValues = groups.flat();
    if (await tryAll(sensitiveValues, (sensitive) => firstPlaceholders.get(sensitive) as Json)) return;
    if (sensitiveValues.length === 1) return swapOne(sensitiveValues[0] as SensitiveValue);
    // One by one, a long list would take as many runs as it has items.
    if (
      groups.length === 1 &&
      sensitiveValues.length > SMALL_GROUP &&
      (await tryAll(sensitiveValues, similarPlaceholder()))
    ) {
      for (const sensitive of sensitiveValues) if (sensitive.value === sensitive.real) kept.push(sensitive);
      return;
    }
    const parts = groups.length > 1 ? groups : sensitiveValues.map((sensitive) => [sensitive]);
    await swap(parts.slice(0, parts.length >> 1));
    await swap(parts.slice(parts.length >> 1));
  }

  async function tryAll(
    sensitiveValues: SensitiveValue[],
    choose: (sensitive: SensitiveValue) => Json,
  ): Promise<boolean> {
    for (const sensitive of sensitiveValues) sensitive.value = choose(sensitive);
    if (work > MAX_SEARCH_COST || (await keepsRoute())) return true;
    for (const sensitive of sensitiveValues) sensitive.value = sensitive.real;
    return false;
  }

  /** Gives values that compare with the catalog's own as the real ones do. */
  function similarPlaceholder(): (sensitive: SensitiveValue) => Json {
    const found = new Map<string, Json>();
    return (sensitive) => {
      const wanted = comparisonSignature(sensitive.real, hints);
      const known = found.get(wanted);
      if (known !== undefined && known !== sensitive.real && fitsTypes(known, sensitive.types)) return known;
      for (const value of candidates(sensitive)) {
        if (comparisonSignature(value, hints) === wanted) return found.set(wanted, value).get(wanted) as Json;
      }
      return mayKeepRealValue(sensitive, hints) ? sensitive.real : (firstPlaceholders.get(sensitive) as Json);
    };
  }

  async function swapOne(sensitive: SensitiveValue): Promise<void> {
    for (sensitive.value of candidates(sensitive)) if (work > MAX_SEARCH_COST || (await keepsRoute())) return;
    sensitive.value = mayKeepRealValue(sensitive, hints) ? sensitive.real : (firstPlaceholders.get(sensitive) as Json);
    if (sensitive.value === sensitive.real) kept.push(sensitive);
    else route = await currentRoute();
  }

  const [unreplaceable] = template.sensitiveValues.filter(
    (sensitive) => firstPlaceholders.get(sensitive) === undefined && !mayKeepRealValue(sensitive, hints),
  );
  if (unreplaceable)
    throw new UserError(
      `No stand-in was found that fits the schema of ${unreplaceable.place}, so nothing was recorded.`,
      1,
    );
  const filled = template.sensitiveValues.filter((one) => firstPlaceholders.get(one) !== undefined);
  const fields = groupBy(filled, (sensitive) => sensitive.place);
  await swap([...fields.values()]);
  return kept;
}

/** What became of each attempt of each step, whatever the values and the order. */
export class RunRoute {
  readonly #events = new Map<string, string>();

  constructor(run: Pick<SimulationTrace, 'events' | 'ending'>) {
    for (const event of run.events) {
      const entry = routeEntryOf(event);
      if (entry) this.#events.set(event.site.path, `${this.#events.get(event.site.path) ?? ''} ${entry}`);
    }
    this.#events.set('', statusOf(run));
  }

  /** The path of the first step that one takes and the other does not; empty if only their ends differ. */
  firstDifference(other: RunRoute): string | undefined {
    const paths = [...new Set([...this.#events.keys(), ...other.#events.keys()])];
    const differing = paths.filter((path) => this.#events.get(path) !== other.#events.get(path));
    const began = (route: RunRoute, path: string): boolean => route.#events.get(path)?.startsWith(' started') ?? false;
    return differing.find((path) => began(this, path) !== began(other, path)) ?? differing[0];
  }
}

function routeEntryOf(event: RunEvent): string | undefined {
  if (event.type === 'failed' || event.type === 'faulted') return `${event.type}:${event.error.code}`;
  return ['started', 'skipped', 'completed', 'stopped', 'unfit'].includes(event.type) ? event.type : undefined;
}
