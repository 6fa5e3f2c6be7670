// The checks that need a whole bundled schema: cycles of references, misspelt names under `required`, and invalid
// defaults.
import type { Json, JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { obviouslyFits } from '../../schema/defaults.ts';
import { inPlaceSchemas } from '../../schema/keywords.ts';
import { quoteJson } from '../../schema/messages.ts';
import { resolveRef } from '../../schema/pointer.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import type { BundledSchema } from './bundle.ts';
import type { SchemaNode, SchemaReporter } from './node.ts';
import { suggestQuoted } from './node.ts';
import { suggestField } from './suggestions.ts';

const CHAIN_LIMIT = 100;
const CIRCULAR = 'This reference leads back to itself without going into a field or an item.';
const TOO_LONG = `A chain of more than ${CHAIN_LIMIT} references is not supported.`;

/**
 * Reports a reference that leads back to itself without entering a field or an item, because validating against it
 * would never end.
 */
export function checkRefCycles({ root, nodes }: BundledSchema, report: SchemaReporter): void {
  const lengths = new Map<Schema, number>();
  const chain: JsonObject[] = [];
  let isTooLong = false;

  /** Returns the length of the longest chain of schemas that starts here and applies to a single value. */
  function measure(schema: Schema): number {
    if (typeof schema === 'boolean' || isTooLong) return 0;
    const known = lengths.get(schema);
    if (known !== undefined) return known;
    if (chain.includes(schema)) {
      reject(chain.slice(chain.indexOf(schema)), CIRCULAR);
      return 0;
    }
    chain.push(schema);
    const inner = inPlaceSchemas(schema);
    if (typeof schema.$ref === 'string') inner.push(resolveRef(root, schema.$ref));
    const length =
      chain.length > CHAIN_LIMIT ? Infinity : 1 + inner.reduce((most, part) => Math.max(most, measure(part)), 0);
    if (length > CHAIN_LIMIT && !isTooLong) {
      isTooLong = true;
      reject(chain, TOO_LONG);
    }
    chain.pop();
    lengths.set(schema, length);
    return length;
  }

  function reject(schemas: JsonObject[], message: string): void {
    const written = schemas.map((schema) => nodes.get(schema) as SchemaNode);
    const refs = written.flatMap((node) => node.child('$ref') ?? node.child('$dynamicRef') ?? []);
    // The same reference is chosen wherever a definition enters a shared cycle, so that the cycle is reported once.
    const name = (node: SchemaNode): string => JSON.stringify(node.place);
    report({ at: refs.reduce((a, b) => (name(b) < name(a) ? b : a)).place, message });
  }

  for (const schema of nodes.keys()) if (schema.$ref !== undefined) measure(schema);
}

const fieldsOf = (schema: JsonObject | undefined): string[] => Object.keys(schema?.properties ?? {});

/**
 * Reports a likely typo such as `required: [emial]` beside the property `email`. It would demand a field that no caller
 * sends.
 */
export function checkRequired({ nodes }: BundledSchema, report: SchemaReporter): void {
  let whole: { parents: Map<Schema, JsonObject>; fields: Set<string> } | undefined;
  for (const [schema, node] of nodes) {
    const { required, properties = {} } = schema;
    if (!Array.isArray(required) || schema.patternProperties) continue;
    for (const [index, name] of required.entries()) {
      if (typeof name !== 'string' || Object.hasOwn(properties as JsonObject, name)) continue;
      whole ??= {
        parents: new Map(
          [...nodes.keys()].flatMap((parent) => inPlaceSchemas(parent).map((part) => [part, parent] as const)),
        ),
        fields: new Set([...nodes.keys()].flatMap(fieldsOf)),
      };
      const parent = whole.parents.get(schema);
      // Another part of a composed schema may declare the field.
      if ((parent || schema.$ref || inPlaceSchemas(schema).length > 0) && whole.fields.has(name)) continue;
      const optional = [schema, parent].flatMap(fieldsOf).filter((field) => !required.includes(field));
      const meant = suggestField(name, optional);
      const at = node.child('required')?.child(index)?.place;
      const message = `"required" names ${quoteJson(name)}, which "properties" does not have.`;
      if (meant !== undefined && at) report({ at, message, ...suggestQuoted(meant) });
    }
  }
}

/** Removes each default that does not fit its own schema, so that it misleads neither the type checker nor a model. */
export function checkDefaults({ root, nodes }: BundledSchema, report: SchemaReporter): void {
  let recursiveDefault: SchemaNode | undefined;
  for (const [schema, node] of nodes) {
    if (schema.default === undefined || obviouslyFits(schema, schema.default)) continue;
    const result = validateWithDefaults(root, schema.default, schema);
    if (result.ok) {
      if (changesWhenFilledAgain(root, result.value, schema)) recursiveDefault = node;
      continue;
    }
    report({
      severity: 'warning',
      at: (node.child('default') as SchemaNode).place,
      message: `The default ${quoteJson(schema.default)} does not fit its own schema, so it is not applied: ${result.problem}.`,
    });
    delete schema.default;
  }
  if (!recursiveDefault) return;
  report({
    at: (recursiveDefault.child('default') as SchemaNode).place,
    message: 'This default would be filled into itself without end, since its schema is recursive.',
    hint: 'Remove it, or give a default that ends the recursion, such as null or an empty list.',
  });
}

function changesWhenFilledAgain(root: Schema, filled: Json, schema: Schema): boolean {
  const again = validateWithDefaults(root, filled, schema);
  return again.ok && again.value !== filled;
}
