import type { Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { obviouslyFits } from '../../schema/defaults.ts';
import { quoteJson } from '../../schema/messages.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import type { BundledSchema } from './bundle.ts';
import type { SchemaReporter } from './mistake.ts';
import type { SchemaNode } from './node.ts';

/** Takes out each default that does not fit, so that neither the type checker nor a model is misled by it. */
export function checkDefaults({ root, nodes: sites }: BundledSchema, complain: SchemaReporter): void {
  let endless: SchemaNode | undefined;
  for (const [schema, site] of sites) {
    if (schema.default === undefined || obviouslyFits(schema, schema.default)) continue;
    const result = validateWithDefaults(root, schema.default, schema);
    if (result.ok) {
      if (growsAgain(root, result.value, schema)) endless = site;
      continue;
    }
    complain({
      severity: 'warning',
      at: (site.child('default') as SchemaNode).place,
      message: `The default ${quoteJson(schema.default)} does not fit its own schema, so it is not applied: ${result.problem}.`,
    });
    delete schema.default;
  }
  if (!endless) return;
  complain({
    at: (endless.child('default') as SchemaNode).place,
    message: 'This default would be filled into itself without end, since its schema is recursive.',
    hint: 'Remove it, or give a default that ends the recursion, such as null or an empty list.',
  });
}

function growsAgain(root: Schema, filled: Json, schema: Schema): boolean {
  const again = validateWithDefaults(root, filled, schema);
  return again.ok && again.value !== filled;
}
