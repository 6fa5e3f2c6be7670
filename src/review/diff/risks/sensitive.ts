// The risks in lifting the protection of sensitive data, through a new `reveal` or a changed `x-sensitive` mark.
import { visitExpr } from '../../../expr/tree.ts';
import { canonicalJson, isObject } from '../../../expr/value.ts';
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

/** Reports a new `reveal` in a tool or a trigger. A `reveal` in a step is found by comparing flows. */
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

/** Reports each field that is newly marked `x-sensitive: false`, or that loses `x-sensitive: true`. */
export function sensitiveMarkRisks(
  before: Definition | undefined,
  after: Definition,
  { head }: RiskContext,
): RiskyChange[] {
  const [oldSchemas, newSchemas] = [schemasIn(before), schemasIn(after)];
  // The schemas of a renamed step are unchanged under a new label, so they are left out.
  const added = [...newSchemas.keys()].filter((label) => !oldSchemas.has(label) && label.startsWith('steps.'));
  for (const [label, schema] of oldSchemas) {
    const newLabel =
      !newSchemas.has(label) && added.find((other) => canonicalJson(newSchemas.get(other)) === canonicalJson(schema));
    if (newLabel && oldSchemas.delete(label)) newSchemas.delete(newLabel);
  }
  const markOf = (schema?: Schema): unknown => (isObject(schema) ? schema['x-sensitive'] : undefined);
  return [...new Set([...newSchemas.keys(), ...oldSchemas.keys()])].flatMap((label) => {
    if (head.origins.isBroken(newSchemas.get(label))) return [];
    const part = label.replace(/^triggers.*/, 'triggers');
    const pairs = pairSchemas(label, oldSchemas.get(label), newSchemas.get(label));
    // Removing a sensitive field is safe, unless its data may now arrive under another name or as an undeclared field.
    const declares = (schema?: Schema): boolean => isObject(schema) && schema.properties !== undefined;
    const mayStillArrive =
      pairs.some(
        ({ before: oldSchema, after: newSchema }) =>
          oldSchema === undefined || (declares(oldSchema) && !declares(newSchema) && newSchema !== undefined),
      ) || !newSchemas.has(label);
    return pairs.flatMap(({ path, before: oldSchema, after: newSchema }) => {
      const isDeclassified = markOf(newSchema) === false && markOf(oldSchema) !== false;
      const hasLostMark =
        markOf(oldSchema) === true && markOf(newSchema) !== true && (newSchema !== undefined || mayStillArrive);
      const what = isDeclassified ? 'is now marked `x-sensitive: false`' : 'has lost its mark `x-sensitive: true`';
      return isDeclassified || hasLostMark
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
