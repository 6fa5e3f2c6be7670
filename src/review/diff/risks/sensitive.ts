import { visitExpr } from '../../../expr/tree.ts';
import { canonical, isObject } from '../../../expr/value.ts';
import type { Definition } from '../../../plan/definition.ts';
import { expressionsIn } from '../../../plan/expressions.ts';
import type { Schema } from '../../../plan/reference.ts';
import { expressionsOfTrigger, triggersOf } from '../../../plan/trigger.ts';
import { allSteps } from '../../../plan/walk.ts';
import { definitionFacets } from '../definition-facets.ts';
import { exprText } from '../facets.ts';
import { showRef } from '../report.ts';
import { pairSchemas } from '../schemas.ts';
import { stepFacets } from '../step-facets.ts';
import { IMPLEMENTATION, type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';

/** A `reveal` in a tool or a trigger. One in a step is a node of its routine's flow. */
export function revealRisks(before: Definition | undefined, after: Definition): RiskyChange[] {
  const revealsIn = (definition: Definition | undefined): (string | undefined)[] => {
    const found: (string | undefined)[] = [];
    const ofTool = definition?.kind === 'tool' ? expressionsIn(definition).map(({ expr }) => expr) : [];
    for (const expr of [...ofTool, ...triggersOf(definition).flatMap(expressionsOfTrigger)]) {
      if (expr) visitExpr(expr, (node) => node.t === 'call' && node.name === 'reveal' && found.push(exprText(node)));
    }
    return found;
  };
  const known = revealsIn(before);
  const part = after.kind === 'tool' ? IMPLEMENTATION : 'triggers';
  return revealsIn(after)
    .filter((text) => !known.includes(text))
    .map((text) => riskInPart(after, part, 'new-reveal', `${showRef(after)} has a new \`${text}\``));
}

/** A field is newly said not to be sensitive, or loses its mark. */
export function sensitiveMarkRisks(
  before: Definition | undefined,
  after: Definition,
  { head }: RiskContext,
): RiskyChange[] {
  const [old, now] = [schemasIn(before), schemasIn(after)];
  // A step that is renamed takes its schemas along.
  const added = [...now.keys()].filter((label) => !old.has(label) && label.startsWith('steps.'));
  for (const [label, schema] of old) {
    const heir = !now.has(label) && added.find((one) => canonical(now.get(one)) === canonical(schema));
    if (heir && old.delete(label)) now.delete(heir);
  }
  const markOf = (schema?: Schema): unknown => (isObject(schema) ? schema['x-sensitive'] : undefined);
  return [...new Set([...now.keys(), ...old.keys()])].flatMap((label) => {
    if (head.origins.isBroken(now.get(label))) return [];
    const part = label.replace(/^triggers.*/, 'triggers');
    const pairs = pairSchemas(label, old.get(label), now.get(label));
    // A marked field that is gone takes its data with it, unless that may now come under another name or undeclared.
    const declares = (schema?: Schema): boolean => isObject(schema) && schema.properties !== undefined;
    const mayLiveOn =
      pairs.some(
        ({ before: was, after: is }) => was === undefined || (declares(was) && !declares(is) && is !== undefined),
      ) || !now.has(label);
    return pairs.flatMap(({ path, before: was, after: is }) => {
      const lifted = markOf(is) === false && markOf(was) !== false;
      const lost = markOf(was) === true && markOf(is) !== true && (is !== undefined || mayLiveOn);
      const what = lifted ? 'is now marked `x-sensitive: false`' : 'has lost its mark `x-sensitive: true`';
      return lifted || lost
        ? riskInPart(after, part, 'sensitive-lifted', `In ${showRef(after)}, \`${path}\` ${what}`)
        : [];
    });
  });
}

function schemasIn(definition: Definition | undefined): Map<string, Schema> {
  if (!definition) return new Map();
  const ofSteps = allSteps(definition).flatMap((step) =>
    Object.entries(stepFacets(step)).map(([label, facet]) => [`steps.${step.id}.${label}`, facet] as const),
  );
  const facets = [...Object.entries(definitionFacets(definition)), ...ofSteps];
  return new Map(facets.flatMap(([label, facet]) => (typeof facet === 'object' ? [[label, facet.schema]] : [])));
}
