// Adds the steps that choose between or combine other steps to a flow: `switch`, `split`, `parallel` and `states`.
import { addToGroup, reachable } from '../../../plan/collections.ts';
import type { ActionOf, Step } from '../../../plan/step.ts';
import { flattenSteps } from '../../../plan/walk.ts';
import { exprText } from '../facets.ts';
import { constant, createNode, type FlowBuilder, type WalkPosition, withNames } from './builder.ts';
import { actionsIn, type FlowNode, type FlowSite, isPassive } from './node.ts';
import {
  ABSENT,
  conjunctsOf,
  inheritSources,
  literal,
  not,
  objectTerm,
  refTo,
  stripSources,
  type Term,
  term,
  withSource,
} from './term.ts';

/** Each arm runs under its own condition, inside a region for the negation of each earlier one. */
export function walkSwitch(builder: FlowBuilder, position: WalkPosition, arms: Step[]): Term {
  const results: Term[] = [];
  const regions: FlowNode[] = [];
  let rest = position;
  for (const [index, arm] of arms.entries()) {
    const site = builder.siteOf(position, arm);
    const condition = builder.conditionOf({ ...rest, site }, arm);
    builder.walkStep(rest, arm, {
      conditions: conjunctsOf(condition),
      conditionText: `runs only if \`${exprText(arm.if)}\``,
    });
    results.push(builder.resultOf(position, arm.id));
    if (index === arms.length - 1 || stripSources(condition).value === false) continue;
    const region = builder.addNode({ ...rest, site }, 'if');
    region.conditions = [withSource(site, not(condition))];
    region.conditionText = `gives way to an earlier arm if \`${exprText(arm.if)}\``;
    regions.push(region);
    rest = { ...position, region };
  }
  for (const region of regions) region.end = builder.nodes.length;
  return term('first', results);
}

/** Each arm runs under the condition that the random draw falls in its share of the weights. */
export function walkSplit(
  builder: FlowBuilder,
  position: WalkPosition,
  step: Step,
  { steps, by }: ActionOf<'split'>,
): Term {
  const assumedArm = builder.options.assumedArms?.get(step);
  if (assumedArm) return builder.walkStep(position, assumedArm);
  const shares = steps.map((arm) => (arm.disabled ? 0 : (arm.weight ?? 0)));
  const total = shares.reduce((sum, share) => sum + share, 0);
  // The step's id is hashed together with `by`, so a new id sends the same people to other arms.
  const subject = by ? [literal(step.id), builder.compute(position, by)] : [];
  const draw = refTo(builder.addNode(position, 'split', { by: term('list', subject) }));

  let earlierShares = 0;
  const results = steps.map((arm, index) => {
    const share = shares[index] as number;
    const range = withSource(
      position.site as FlowSite,
      literal([earlierShares / total, (earlierShares + share) / total]),
    );
    earlierShares += share;
    const condition =
      share === 0 || share === total ? inheritSources(literal(share > 0), range) : term('drawn', [draw, range]);
    const armConditions = conjunctsOf(builder.conditionOf({ ...position, site: builder.siteOf(position, arm) }, arm));
    const conditionText = `runs only in an arm that ${Number(((100 * share) / total).toFixed(2))}% of runs take`;
    return builder.walkStep(position, arm, {
      conditions: [...conjunctsOf(condition), ...armConditions],
      conditionText,
    });
  });
  return term('first', results);
}

/** Each step is a `branch` region. A `parallel` whose branches run in turn, or only read, is marked as redundant. */
export function walkParallel(builder: FlowBuilder, position: WalkPosition, steps: Step[]): Term {
  const region = builder.addNode(position, 'parallel');
  /**
   * For each step, the branches that a later step must wait for: its own branch or, if that has no actions, the
   * branches that it waits for.
   */
  const branchesToAwait = new Map<string, FlowNode[]>();
  const branches = new Map<FlowNode, FlowNode[]>();
  builder.walkInside(position, region, (inner) => {
    for (const step of sortByAfter(steps)) {
      const branch = builder.addNode({ ...inner, site: builder.siteOf(inner, step) }, 'branch');
      const awaited = [...new Set((step.after ?? []).flatMap((id) => branchesToAwait.get(id) ?? []))];
      branch.conditions = awaited.map(refTo);
      builder.walkInside(inner, branch, (inner) => builder.walkStep(inner, step));
      branch.isRedundant = actionsIn(branch, builder.nodes).length === 0;
      if (!branch.isRedundant) branches.set(branch, awaited);
      branchesToAwait.set(step.id, branch.isRedundant ? awaited : [branch]);
    }
    return ABSENT;
  });
  const order = [...branches.keys()];
  const isSequential = order
    .slice(1)
    .every((branch, index) => branches.get(branch)?.includes(order[index] as FlowNode));
  const actions = actionsIn(region, builder.nodes);
  if (isSequential || actions.every(isPassive)) for (const node of [region, ...order]) node.isRedundant = true;
  // The error still shows which of several failures came first.
  if (!isSequential && region.isRedundant)
    for (const node of actions) node.settings.set('parallel', { value: withSource(region.site, literal(true)) });
  return objectTerm(steps.map(({ id }) => [id, builder.resultOf(position, id)]));
}

/** Sorts the branches of a `parallel` so that each comes after those that it waits for. */
function sortByAfter(steps: Step[]): Step[] {
  const waiting = new Map(steps.map((step) => [step, new Set(step.after)]));
  const followers = new Map<string, Step[]>();
  for (const step of steps) for (const id of step.after ?? []) addToGroup(followers, id, step);
  const ready = steps.filter(({ after }) => !after?.length);
  const ordered = reachable(ready, ({ id }) =>
    followers.get(id)?.filter((step) => waiting.get(step)?.delete(id) && waiting.get(step)?.size === 0),
  );
  // In an invalid catalog, steps may wait for each other. Those come last.
  return [...new Set([...ordered, ...steps])];
}

/** Each step is a `state` region, whose `next` setting refers to the other states. */
export function walkStates(builder: FlowBuilder, position: WalkPosition, { steps, max }: ActionOf<'states'>): Term {
  const machine = builder.addNode(position, 'states', { max: constant(max) });
  const inside = { ...position, region: machine };
  const states = new Map(
    steps.map((step) => [step.id, createNode({ ...inside, site: builder.siteOf(position, step) }, 'state')]),
  );
  const refs = new Map([...states].map(([id, state]) => [id, refTo(state)]));
  // A state may read a result that a later state produced in an earlier visit, so each result starts as an empty term
  // that is filled in afterwards.
  const latest = steps.map(
    (step) => new Map(flattenSteps([step]).map(({ id }) => [id, term('latest', [refs.get(step.id) as Term])])),
  );
  const bind = (slots: Map<string, Term> | undefined): void => {
    for (const [id, value] of slots ?? []) position.body.results.set(id, { value, region: position.region });
  };
  latest.forEach(bind);
  const results = steps.map(({ id }, index) => latest[index]?.get(id) as Term);
  const previous = objectTerm([
    [
      'id',
      {
        ...term(
          'state id',
          [...refs].flatMap(([id, ref]) => [ref, literal(id)]),
        ),
        fields: refs,
      },
    ],
    ['result', term('state result', results)],
  ]);
  const visits = objectTerm([...refs].map(([id, ref]) => [id, term('visits', [ref])]));
  for (const [index, step] of steps.entries()) {
    const state = builder.pushNode(states.get(step.id) as FlowNode);
    builder.walkInside(withNames(inside, { previous, visits }), state, (inner) => {
      builder.walkStep(inner, step);
      for (const [id, slot] of latest[index] ?? []) slot.args.push(builder.resultOf(inner, id));
      const here = { ...inner, site: state.site };
      const next = step.next?.flatMap((transition) => [
        builder.compute(here, transition.if),
        refs.get(transition.to) ?? ABSENT,
      ]);
      state.settings.set('next', { value: withSource(state.site, next ? term('list', next) : ABSENT) });
      return ABSENT;
    });
    bind(latest[index]);
  }
  machine.end = builder.nodes.length;
  machine.settings.set('start', { value: refs.get(steps[0]?.id ?? '') ?? ABSENT });
  return term(
    'state result',
    results.filter((_, index) => !steps[index]?.next),
  );
}
