// Decides whether a number can be held exactly as a float, so that an id or an amount is never silently rounded.
import { ExpressionError } from './error.ts';

/** Returns a computed number. Throws if JSON cannot hold it, or if it is so large that it may have been rounded. */
export function exactNumber(value: number): number {
  // Adding zero turns -0 into 0, as writing it to the journal and reading it back would.
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value + 0;
  throw new ExpressionError(
    Number.isFinite(value) ? 'a number is too large to hold exactly' : 'the result is not a finite number',
  );
}

/** Why a written number cannot be held exactly. */
export type Rounding = 'too large' | 'too precise';

export type RoundingTest = (written: string) => Rounding | undefined;

const DECIMAL = /^[-+]?(\d*)\.?(\d*)(?:e([-+]?\d+))?$/i;
/** A float always holds 15 digits, programs print a float with up to 17, and `toPrecision` takes up to 100. */
const DIGITS = { exact: 15, float: 17, printable: 100 };
/** Money, quantities and times use up to nine decimal places. Digits of a float beyond those are noise. */
const LAST_COUNTED_PLACE = -9;

/** Returns why reading this decimal number as a float would change its meaning, or undefined if it would not. */
export function roundingOf(written: string): Rounding | undefined {
  const value = Number(written);
  const hasExponent = /e/i.test(written);
  if (!hasExponent && written.length <= DIGITS.exact) return undefined;
  const isLarge = Math.abs(value) > Number.MAX_SAFE_INTEGER;
  // A large number with an exponent, such as `6.02e23`, may be a measurement and not an exact count.
  if (!Number.isFinite(value) || (isLarge && !hasExponent)) return 'too large';
  if (String(value) === written) return undefined;
  const { digits, place } = significanceOf(written);
  const isPrintedAs = (text: string): boolean => significanceOf(text).digits === digits;
  if (isPrintedAs(String(value))) return undefined;
  if (isLarge && place <= 0) return 'too large';
  if (value === 0 || digits.length > DIGITS.printable) return 'too precise';
  // Many programs print more digits of a float than are needed to tell it apart, as in `0.10000000000000001`.
  if (isPrintedAs(value.toPrecision(digits.length))) return undefined;
  return digits.length <= DIGITS.float && place < LAST_COUNTED_PLACE ? undefined : 'too precise';
}

/** The looser test that journals of format 1 were written with. Replaying them must use it. */
export function roundingInFormat1(written: string): Rounding | undefined {
  const limit = /e/i.test(written) ? Number.MAX_VALUE : Number.MAX_SAFE_INTEGER;
  return Math.abs(Number(written)) > limit ? 'too large' : undefined;
}

/** Returns the significant digits, and the power of ten of the last one: `1.250` gives `125` and -2. */
function significanceOf(written: string): { digits: string; place: number } {
  const [, whole = '', fraction = '', exponent = '0'] = DECIMAL.exec(written) ?? [];
  const all = whole + fraction;
  let end = all.length;
  while (all[end - 1] === '0') end--;
  return { digits: all.slice(0, end).replace(/^0+/, ''), place: Number(exponent) + whole.length - end };
}
