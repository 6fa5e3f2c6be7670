import { ExpressionError } from './error.ts';

/** A computed number, refused if JSON cannot hold it or it may have been rounded to a neighbouring integer. */
export function exactNumber(value: number): number {
  // Adding zero turns -0 into 0, as a trip through the journal would.
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value + 0;
  throw new ExpressionError(
    Number.isFinite(value) ? 'a number is too large to hold exactly' : 'the result is not a finite number',
  );
}

/** Why a written number cannot be held. */
export type Rounding = 'too large' | 'too precise';

export type RoundingTest = (written: string) => Rounding | undefined;

const DECIMAL = /^[-+]?(\d*)\.?(\d*)(?:e([-+]?\d+))?$/i;
/** A number of so many digits is always held, and one of up to 17 is how programs print a float. */
const DIGITS = { held: 15, float: 17, printable: 100 };
/** Money, quantities and times count up to nine decimal places. In a float, what lies beyond them is noise. */
const LAST_COUNTED_PLACE = -9;

/** Whether reading a decimal number as a float would change what it says. */
export function roundingOf(written: string): Rounding | undefined {
  const value = Number(written);
  const hasExponent = /e/i.test(written);
  if (!hasExponent && written.length <= DIGITS.held) return undefined;
  const isLarge = Math.abs(value) > Number.MAX_SAFE_INTEGER;
  // With an exponent, as in `6.02e23`, a large number may be a measure and not a count.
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

/** The test under which journals of format 1 were made, for replaying them. */
export function roundingInFormat1(written: string): Rounding | undefined {
  const limit = /e/i.test(written) ? Number.MAX_VALUE : Number.MAX_SAFE_INTEGER;
  return Math.abs(Number(written)) > limit ? 'too large' : undefined;
}

/** The digits between the leading and the trailing zeros, and the power of ten that the last of them counts. */
function significanceOf(written: string): { digits: string; place: number } {
  const [, whole = '', fraction = '', exponent = '0'] = DECIMAL.exec(written) ?? [];
  const all = whole + fraction;
  let end = all.length;
  while (all[end - 1] === '0') end--;
  return { digits: all.slice(0, end).replace(/^0+/, ''), place: Number(exponent) + whole.length - end };
}
