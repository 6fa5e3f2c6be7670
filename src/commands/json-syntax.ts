import { printParseErrorCode, visit } from 'jsonc-parser/lib/esm/main.js';

/** Where and why a text is not JSON. For the commonest mistakes, Node's own message gives no position. */
export function describeSyntaxError(text: string): string | undefined {
  let first: string | undefined;
  const onError: Parameters<typeof visit>[1]['onError'] = (code, offset, length, line, column) => {
    const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
    const found = length === 0 ? 'the end' : JSON.stringify(text.slice(offset, offset + Math.min(length, 30)));
    first ??= ` at line ${line + 1}, column ${column + 1}: ${cause.toLowerCase()}, found ${found}`;
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch (error) {
    // It recurses, so a very deep text can exhaust the stack.
    if (!(error instanceof RangeError)) throw error;
  }
  return first;
}
