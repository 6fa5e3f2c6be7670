import { printParseErrorCode, visit } from 'jsonc-parser/lib/esm/main.js';

/**
 * Says where and why a text is not valid JSON. Node's own message gives no position for the most common mistakes. This
 * module is loaded only after parsing has failed.
 */
export function describeSyntaxError(text: string): string | undefined {
  let first: string | undefined;
  const onError: Parameters<typeof visit>[1]['onError'] = (code, offset, length, line, column) => {
    const reason = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
    const found = length === 0 ? 'the end' : JSON.stringify(text.slice(offset, offset + Math.min(length, 30)));
    first ??= ` at line ${line + 1}, column ${column + 1}: ${reason.toLowerCase()}, found ${found}`;
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch (error) {
    // The parser is recursive, so a deeply nested text can overflow the stack.
    if (!(error instanceof RangeError)) throw error;
  }
  return first;
}
