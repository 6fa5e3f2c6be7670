// Exact comparisons of JSON values and decimal numbers, for `enum`, `const`, `uniqueItems` and `multipleOf`.
import { canonicalJson, type Json } from '../expr/value.ts';

/** Divides the decimal digits as written, so 19.99 is a multiple of 0.01 although the floats do not divide evenly. */
export function isMultiple(value: number, step: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(step)) return value % step === 0;
  const [a, b] = [decimalOf(value), decimalOf(step)];
  const scale = Math.min(a.exponent, b.exponent);
  return (a.digits * 10n ** BigInt(a.exponent - scale)) % (b.digits * 10n ** BigInt(b.exponent - scale)) === 0n;
}

function decimalOf(value: number): { digits: bigint; exponent: number } {
  const [mantissa = '', exponent] = value.toExponential().split('e');
  const [whole = '', fraction = ''] = mantissa.split('.');
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}

/**
 * Maps JSON values to positions, comparing by content. Ajv's comparison fails on objects with keys such as
 * `constructor` and `valueOf`.
 */
export class ValueIndex {
  readonly #scalars = new Map<Json, number>();
  readonly #composites = new Map<Json, number>();

  constructor(values: Json[] = []) {
    for (const [position, value] of values.entries()) this.add(value, position);
  }

  has(value: Json): boolean {
    if (!isComposite(value)) return this.#scalars.has(value);
    return this.#composites.size > 0 && this.#composites.has(canonicalJson(value));
  }

  /** Adds a value. Returns the position of an equal value that was added earlier, if there is one. */
  add(value: Json, position: number): number | undefined {
    const [map, key] = isComposite(value) ? [this.#composites, canonicalJson(value)] : [this.#scalars, value];
    const earlier = map.get(key);
    map.set(key, earlier ?? position);
    return earlier;
  }
}

/** Whether the value is a list or an object. */
export function isComposite(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** Returns the positions of the first two equal items, if there are any. */
export function firstDuplicate(items: Json[]): [number, number] | undefined {
  const index = new ValueIndex();
  for (const [position, item] of items.entries()) {
    const earlier = index.add(item, position);
    if (earlier !== undefined) return [earlier, position];
  }
  return undefined;
}
