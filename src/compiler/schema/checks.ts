import type { JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { inPlaceSchemas } from '../../schema/keywords.ts';
import { resolveRef } from '../../schema/pointer.ts';
import type { BundledSchema } from './bundle.ts';
import type { SchemaReporter } from './mistake.ts';
import type { SchemaNode } from './node.ts';

const CHAIN_LIMIT = 100;
const CIRCULAR = 'This reference leads back to itself without going into a field or an item.';
const TOO_LONG = `A chain of more than ${CHAIN_LIMIT} references is not supported.`;

/** A reference must go into a field or an item before it comes back, or a check would never end. */
export function checkRefCycles({ root, nodes: sites }: BundledSchema, complain: SchemaReporter): void {
  const lengths = new Map<Schema, number>();
  const chain: JsonObject[] = [];
  let tooLong = false;

  /** The length of the longest chain of schemas that apply to one value, from here on. */
  function measure(schema: Schema): number {
    if (typeof schema === 'boolean' || tooLong) return 0;
    const known = lengths.get(schema);
    if (known !== undefined) return known;
    if (chain.includes(schema)) {
      refuse(chain.slice(chain.indexOf(schema)), CIRCULAR);
      return 0;
    }
    chain.push(schema);
    const inner = inPlaceSchemas(schema);
    if (typeof schema.$ref === 'string') inner.push(resolveRef(root, schema.$ref));
    const length =
      chain.length > CHAIN_LIMIT ? Infinity : 1 + inner.reduce((most, part) => Math.max(most, measure(part)), 0);
    if (length > CHAIN_LIMIT && !tooLong) {
      tooLong = true;
      refuse(chain, TOO_LONG);
    }
    chain.pop();
    lengths.set(schema, length);
    return length;
  }

  function refuse(schemas: JsonObject[], message: string): void {
    const written = schemas.map((schema) => sites.get(schema) as SchemaNode);
    const refs = written.flatMap((site) => site.child('$ref') ?? site.child('$dynamicRef') ?? []);
    // The same one whichever definition enters a shared cycle, and wherever.
    const name = (site: SchemaNode): string => JSON.stringify(site.place);
    complain({ at: refs.reduce((a, b) => (name(b) < name(a) ? b : a)).place, message });
  }

  for (const schema of sites.keys()) if (schema.$ref !== undefined) measure(schema);
}
