import stringWidth from 'string-width';

/** How many columns of a terminal a text takes. The library splits it into graphemes, which is slow. */
export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}
