import { isObject, type Json } from '../../expr/value.ts';
import type { RawDiagnostic, Suggestion } from '../diagnostics/diagnostic.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';

/**
 * A value in a JSON Schema as it was written, with its parent and its place. Each place has only one node, so nodes can
 * be compared by identity.
 */
export class SchemaNode {
  readonly value: Json;
  readonly parent: SchemaNode | undefined;
  readonly #from: Place | string | number;
  #children: Map<string, SchemaNode> | undefined;

  /** `from` is the place of a top-level node, or else the node's key within `parent`. */
  constructor(value: Json, from: Place | string | number, parent?: SchemaNode) {
    this.value = value;
    this.#from = from;
    this.parent = parent;
  }

  get top(): SchemaNode {
    return this.parent?.top ?? this;
  }

  get place(): Place {
    return this.parent ? childPlace(this.parent.place, this.#from as string | number) : (this.#from as Place);
  }

  /** The members of an object, or the items of a list. */
  get children(): Map<string, SchemaNode> {
    if (this.#children) return this.#children;
    const { value } = this;
    const children = new Map<string, SchemaNode>();
    if (Array.isArray(value))
      value.forEach((item, index) => void children.set(`${index}`, new SchemaNode(item, index, this)));
    else if (isObject(value))
      for (const key of Object.keys(value)) children.set(key, new SchemaNode(value[key] as Json, key, this));
    this.#children = children;
    return children;
  }

  child(key: string | number): SchemaNode | undefined {
    return this.children.get(String(key));
  }

  text(keyword: string): string | undefined {
    const value = isObject(this.value) ? this.value[keyword] : undefined;
    return typeof value === 'string' ? value : undefined;
  }
}

/** Reports a diagnostic with the code `invalid-schema`. */
export type SchemaReporter = (diagnostic: Omit<RawDiagnostic, 'code'>) => void;

/** Suggests a replacement in double quotes, which is how diagnostics about schemas quote names. */
export function suggestQuoted(meant: string | undefined): Suggestion {
  return meant === undefined ? {} : { hint: `Did you mean "${meant}"?`, replacement: meant };
}
