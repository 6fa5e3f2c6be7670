import type { SchemaReporter } from './mistake.ts';
import type { SchemaNode } from './node.ts';
import type { RefResolver } from './resolve.ts';

/** The target of a `$dynamicRef` where it is the same on every path through the schema. `first` is what a `$ref` finds. */
export function dynamicTarget(
  ref: SchemaNode,
  first: SchemaNode,
  top: SchemaNode,
  resolver: RefResolver,
  complain: SchemaReporter,
): SchemaNode | undefined {
  const name = (ref.value as string).split('#')[1];
  if (ref.parent?.text('$ref') === undefined) {
    if (name === undefined || first.text('$dynamicAnchor') !== name) return first;
    const outermost = resolver.anchorNear(top, name);
    if (outermost?.text('$dynamicAnchor') === name) return outermost;
  }
  const message =
    'This "$dynamicRef" is not supported: it needs its "$dynamicAnchor" in the outermost schema, and no "$ref" beside it.';
  complain({ at: ref.place, message, hint: 'Use "$ref".' });
  return undefined;
}
