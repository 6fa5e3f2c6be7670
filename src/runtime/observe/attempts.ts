import type { StepLocation } from './step-locations.ts';

const ITERATION_SUFFIX = /(?:\[\d+\]|[#@]\d+)*$/;

/** The item, round and visit with which a path ends. */
export function iterationSuffix(path: string): string {
  return ITERATION_SUFFIX.exec(path)?.[0] ?? '';
}

/**
 * The nearest open attempt around a step, from among those given by path. A fallback or an undo outlives the attempt
 * that it is written in, and steps that run side by side have one depth, so only the plan can tell.
 */
export function enclosingAttempt<Attempt>(
  open: Map<string, Attempt>,
  site: StepLocation,
  path: string,
): Attempt | undefined {
  if (!site.parent) return undefined;
  const prefix = prefixOf(site, path);
  for (let around: StepLocation | undefined = site.parent; around; around = around.parent) {
    // A call, an item, a round and a visit lead the paths inside them. A plain group does not.
    const lead = prefix.slice(0, -1);
    const leads = prefix.endsWith('/')
      ? !isInSameDefinition(around, site)
      : prefix !== '' && pathEndsWithStep(around, lead);
    const attempt = open.get(leads ? lead : prefix + around.step.id);
    if (attempt !== undefined) return attempt;
    if (leads) return enclosingAttempt(open, around, lead);
  }
  return undefined;
}

function prefixOf({ step }: StepLocation, path: string): string {
  return path.slice(0, -(step.id.length + iterationSuffix(path).length));
}

function isInSameDefinition(one: StepLocation, other: StepLocation): boolean {
  return one.order.length === other.order.length;
}

function pathEndsWithStep(site: StepLocation, path: string): boolean {
  const prefix = prefixOf(site, path);
  return path === prefix + site.step.id + iterationSuffix(path) && /(?:^|\/|(?:\]|[#@]\d+)\.)$/.test(prefix);
}
