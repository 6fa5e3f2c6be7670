import stringWidth from 'string-width';

/**
 * The number of terminal columns that a text takes. Plain ASCII skips the library, whose grapheme splitting is slow.
 */
export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}
