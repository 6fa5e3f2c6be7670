// Searches for placeholders that make a recorded run take the same route (the same steps, with the same outcomes) as
// its real values did.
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

/**
 * The search stops once its simulations have produced this many events in total. Each remaining value then gets its
 * first placeholder.
 */
const MAX_SEARCH_COST = 2_000_000;
/** The fixed cost of one simulation, counted in events. */
const RUN_COST = 50;
/** A group of at most this many values is always bisected. */
const SMALL_GROUP = 8;

/**
 * Replaces every sensitive value, and returns those that had to be kept. It starts from the real values, which take the
 * right route, and replaces a whole group at once. If that changes the route, it bisects the group.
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
  const unreplaced: SensitiveValue[] = [];
  let cost = 0;
  const currentRoute = async (): Promise<RunRoute> => {
    const trace = await simulateScenario(template.scenario());
    cost += RUN_COST + trace.events.length + template.sensitiveValues.length;
    return new RunRoute(trace);
  };
  let route = await currentRoute();
  const keepsRoute = async (): Promise<boolean> => (await currentRoute()).firstDifference(route) === undefined;

  /** Each group holds the values of one field across all the items of a list. */
  async function replaceGroups(groups: SensitiveValue[][]): Promise<void> {
    const sensitiveValues = groups.flat();
    if (await tryAll(sensitiveValues, (sensitive) => firstPlaceholders.get(sensitive) as Json)) return;
    if (sensitiveValues.length === 1) return replaceOne(sensitiveValues[0] as SensitiveValue);
    // Replacing the values one by one would take a simulation for each item of a long list.
    if (
      groups.length === 1 &&
      sensitiveValues.length > SMALL_GROUP &&
      (await tryAll(sensitiveValues, similarPlaceholder()))
    ) {
      for (const sensitive of sensitiveValues) if (sensitive.value === sensitive.real) unreplaced.push(sensitive);
      return;
    }
    const parts = groups.length > 1 ? groups : sensitiveValues.map((sensitive) => [sensitive]);
    await replaceGroups(parts.slice(0, parts.length >> 1));
    await replaceGroups(parts.slice(parts.length >> 1));
  }

  async function tryAll(
    sensitiveValues: SensitiveValue[],
    choose: (sensitive: SensitiveValue) => Json,
  ): Promise<boolean> {
    for (const sensitive of sensitiveValues) sensitive.value = choose(sensitive);
    if (cost > MAX_SEARCH_COST || (await keepsRoute())) return true;
    for (const sensitive of sensitiveValues) sensitive.value = sensitive.real;
    return false;
  }

  /** Chooses placeholders that compare with the catalog's constants in the same way as the real values do. */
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

  async function replaceOne(sensitive: SensitiveValue): Promise<void> {
    for (sensitive.value of candidates(sensitive)) if (cost > MAX_SEARCH_COST || (await keepsRoute())) return;
    sensitive.value = mayKeepRealValue(sensitive, hints) ? sensitive.real : (firstPlaceholders.get(sensitive) as Json);
    if (sensitive.value === sensitive.real) unreplaced.push(sensitive);
    else route = await currentRoute();
  }

  const [unreplaceable] = template.sensitiveValues.filter(
    (sensitive) => firstPlaceholders.get(sensitive) === undefined && !mayKeepRealValue(sensitive, hints),
  );
  if (unreplaceable)
    throw new UserError(
      `No placeholder was found that fits the schema of ${unreplaceable.location}, so nothing was recorded.`,
      1,
    );
  const filled = template.sensitiveValues.filter((sensitive) => firstPlaceholders.get(sensitive) !== undefined);
  const fields = groupBy(filled, (sensitive) => sensitive.location);
  await replaceGroups([...fields.values()]);
  return unreplaced;
}

/** The route of a run: how each attempt of each step ended, regardless of the values and of the order of the steps. */
export class RunRoute {
  readonly #events = new Map<string, string>();

  constructor(run: Pick<SimulationTrace, 'events' | 'ending'>) {
    for (const event of run.events) {
      const entry = routeEntryOf(event);
      if (entry) this.#events.set(event.site.path, `${this.#events.get(event.site.path) ?? ''} ${entry}`);
    }
    this.#events.set('', statusOf(run));
  }

  /**
   * The path of the first step at which two routes differ. It is empty if only their endings differ, and undefined if
   * nothing does.
   */
  firstDifference(other: RunRoute): string | undefined {
    const paths = [...new Set([...this.#events.keys(), ...other.#events.keys()])];
    const differing = paths.filter((path) => this.#events.get(path) !== other.#events.get(path));
    const hasStarted = (route: RunRoute, path: string): boolean =>
      route.#events.get(path)?.startsWith(' started') ?? false;
    return differing.find((path) => hasStarted(this, path) !== hasStarted(other, path)) ?? differing[0];
  }
}

/**
 * Returns what an event adds to a route. `faulted` is a modifier's failure, and `unfit` is a model's reply that
 * the agent rejected.
 */
function routeEntryOf(event: RunEvent): string | undefined {
  if (event.type === 'failed' || event.type === 'faulted') return `${event.type}:${event.error.code}`;
  return ['started', 'skipped', 'completed', 'stopped', 'unfit'].includes(event.type) ? event.type : undefined;
}
