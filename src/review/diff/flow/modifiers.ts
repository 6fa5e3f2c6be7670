// Adds the modifiers of a step to a flow, each as a region around the step's action.
import type { Modifier, Step } from '../../../plan/step.ts';
import { setText } from '../facets.ts';
import { constant, type FlowBuilder, type Walk, type WalkPosition, withNames } from './builder.ts';
import { withSchemaDefaults } from './expression.ts';
import type { FlowSite, NodeSetting } from './node.ts';
import { ABSENT, literal, presentIf, refTo, type Term, term, withSource } from './term.ts';

/** A step whose modifiers are being walked. */
interface ModifiedStep {
  builder: FlowBuilder;
  step: Step;
  /** The names that `repeat` binds, which the step's fallback can read too. */
  repeatNames: Record<string, Term>;
}

/** Adds the nodes of one modifier. `walkInner` walks the modifiers further in, and then the action. */
type Wrapper<K extends Modifier> = (
  modified: ModifiedStep,
  position: WalkPosition,
  modifier: NonNullable<Step[K]>,
  walkInner: Walk,
) => Term;

/** The wrappers, from the outermost to the innermost. A modifier with null is handled where its comment says. */
const WRAPPERS: { [K in Modifier]: Wrapper<K> | null } = {
  // In `FlowBuilder.conditionOf`.
  disabled: null,
  if: null,

  forEach({ builder }, position, { items, as, concurrency }, walkInner) {
    const loop = builder.addNode(position, 'for_each', {
      for_each: builder.setting(position, items),
      concurrency: constant(concurrency),
    });
    const names = { index: term('index', [refTo(loop)]), [as]: term('item', [refTo(loop)]) };
    return term('each', [refTo(loop), builder.walkInside(withNames(position, names), loop, walkInner)]);
  },

  lock({ builder }, position, lock, walkInner) {
    return builder.addRegion(position, 'lock', { lock: builder.setting(position, lock) }, walkInner);
  },

  fallback({ builder, step, repeatNames }, position, { step: fallback, errors }, walkInner) {
    const atFallback = { ...position, site: builder.siteOf(position, fallback) };
    const region = builder.addNode(atFallback, 'try', { 'fallback.errors': constant(setText(errors)) });
    region.codes = errors;
    const value = builder.walkInside(position, region, walkInner);
    const handler = builder.addNode(atFallback, 'fallback', { of: refTo(region) });
    const names = { ...repeatNames, error: term('error', [refTo(region)]) };
    const fallbackValue = builder.walkInside(withNames(position, names), handler, (inner) =>
      checkExpect(builder, { ...inner, site: atFallback.site }, step, builder.walkStep(inner, fallback)),
    );
    return term('first', [presentIf([refTo(region)], value), fallbackValue]);
  },

  repeat({ builder, step, repeatNames }, position, { max, until, from }, walkInner) {
    const loop = builder.addNode(position, 'repeat', { 'repeat.max': constant(max) });
    const previous = term('previous', [refTo(loop), builder.compute(position, from)]);
    repeatNames.previous = previous;
    return builder.walkInside(withNames(position, { previous, index: term('index', [refTo(loop)]) }), loop, (inner) => {
      const value = withSource(position.site as FlowSite, walkInner(inner));
      // The next round reads this round's result, so the term contains a cycle.
      previous.args.push(value);
      inner.body.results.set(step.id, { value, region: inner.region });
      if (until) {
        loop.settings.set('repeat.until', builder.setting(inner, until) as NodeSetting);
        builder.addNode(inner, 'until');
      }
      return term('last', [refTo(loop), value]);
    });
  },

  retry({ builder }, position, { attempts, errors }, walkInner) {
    const region = builder.addNode(position, 'retry', {
      'retry.attempts': constant(attempts),
      'retry.errors': constant(setText(errors)),
    });
    region.codes = errors;
    const error = term('error', [refTo(region), position.names.error ?? ABSENT]);
    return builder.walkInside(withNames(position, { error }), region, walkInner);
  },

  undo({ builder, step }, position, undo, walkInner) {
    const atUndo = { ...position, site: builder.siteOf(position, undo) };
    const region = builder.addNode(atUndo, 'undoable');
    const value = builder.walkInside(position, region, walkInner);
    position.body.results.set(step.id, {
      value: withSource(position.site as FlowSite, value),
      region: position.region,
    });
    const handler = builder.addNode(atUndo, 'undo', { of: refTo(region) });
    builder.walkInside(position, handler, (inner) => builder.walkStep(inner, undo));
    return value;
  },

  expect({ builder, step }, position, _schema, walkInner) {
    return checkExpect(builder, position, step, walkInner(position));
  },

  timeout({ builder }, position, timeout, walkInner) {
    return builder.addRegion(position, 'timeout', { timeout: literal(timeout) }, walkInner);
  },

  // With the action, in `build.ts`.
  message: null,
  // With the enclosing `parallel`, `split` or `states`, in `branching.ts`.
  after: null,
  weight: null,
  next: null,
};

const WRAPPING_MODIFIERS = (Object.keys(WRAPPERS) as Modifier[]).filter((key) => WRAPPERS[key]);

/** Adds the regions for the modifiers that a step has, walks its action inside them, and returns its result. */
export function walkModifiers(builder: FlowBuilder, position: WalkPosition, step: Step, walkAction: Walk): Term {
  const modified: ModifiedStep = { builder, step, repeatNames: {} };
  const wrap = <K extends Modifier>(walkInner: Walk, key: K): Walk => {
    const modifier = step[key];
    if (modifier === undefined) return walkInner;
    const wrapper = WRAPPERS[key] as Wrapper<K>;
    return (outer) => wrapper(modified, outer, modifier as NonNullable<Step[K]>, walkInner);
  };
  return WRAPPING_MODIFIERS.reduceRight(wrap, walkAction)(position);
}

/** Adds the check of a result against the step's `expect`, and fills in that schema's defaults. */
function checkExpect(builder: FlowBuilder, position: WalkPosition, { expect }: Step, value: Term): Term {
  if (expect === undefined) return value;
  builder.addSchemaCheck(position, expect, value);
  return withSchemaDefaults(value, expect, position.site as FlowSite);
}
