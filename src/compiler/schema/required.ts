import type { JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { inPlaceSchemas } from '../../schema/keywords.ts';
import { quoteJson } from '../../schema/messages.ts';
import type { BundledSchema } from './bundle.ts';
import { type SchemaReporter, suggestQuoted } from './mistake.ts';
import { suggestField } from './suggestions.ts';

const fieldsOf = (schema: JsonObject | undefined): string[] => Object.keys(schema?.properties ?? {});

/** `required: [emial]` beside `email` demands a field that no caller sends. */
export function checkRequired({ nodes: sites }: BundledSchema, complain: SchemaReporter): void {
  let whole: { parents: Map<Schema, JsonObject>; fields: Set<string> } | undefined;
  for (const [schema, site] of sites) {
    const { required, properties = {} } = schema;
    if (!Array.isArray(required) || schema.patternProperties) continue;
    for (const [index, name] of required.entries()) {
      if (typeof name !== 'string' || Object.hasOwn(properties as JsonObject, name)) continue;
      whole ??= {
        parents: new Map(
          [...sites.keys()].flatMap((parent) => inPlaceSchemas(parent).map((part) => [part, parent] as const)),
        ),
        fields: new Set([...sites.keys()].flatMap(fieldsOf)),
      };
      const parent = whole.parents.get(schema);
      // Another part of a composed schema may be the one that declares it.
      if ((parent || schema.$ref || inPlaceSchemas(schema).length > 0) && whole.fields.has(name)) continue;
      const optional = [schema, parent].flatMap(fieldsOf).filter((field) => !required.includes(field));
      const meant = suggestField(name, optional);
      const at = site.child('required')?.child(index)?.place;
      const message = `"required" names ${quoteJson(name)}, which "properties" does not have.`;
      if (meant !== undefined && at) complain({ at, message, ...suggestQuoted(meant) });
    }
  }
}
