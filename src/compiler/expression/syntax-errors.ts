// The syntax errors of expressions, with hints for people who are used to another language.

export type SourceSpan = [start: number, end: number];

/** Stops the parsing of one string at its first error, because what follows a syntax error is unreliable. */
export class ExpressionSyntaxError extends Error {
  readonly span: SourceSpan;
  readonly suggestion: { hint?: string; replacement?: string };

  constructor(span: SourceSpan, message: string, hint?: string, replacement?: string) {
    super(message);
    this.span = span;
    this.suggestion = { ...(hint && { hint }), ...(replacement && { replacement }) };
  }
}

/** Syntax from other languages that people write where an operator should be. */
const FOREIGN_OPERATORS: [pattern: RegExp, hint: string, replacement?: string][] = [
  [/^and\b/i, 'Write `&&`.', '&&'],
  [/^or\b/i, 'Write `||`.', '||'],
  [/^not\s+in\b/, 'Write `!list.includes(value)`.'],
  [/^is\s+not\b/, 'Write `!=`.', '!='],
  [/^(?:is|eq|equals)\b/, 'Write `==`.', '=='],
  [/^contains\b/, 'Write `whole.includes(part)`.'],
  [/^if\b/, 'Write `condition ? a : b`.'],
  [/^for\b/, 'Write `list.map(item => …)`.'],
  [/^as\b/, 'To give a value a type, put `expect` on its step.'],
  [/^!(?!=)/, 'Use `?.` or `??` for a value that may be absent.'],
  [/^[‘’“”]/, 'Use straight quotes.'],
  [/^\$\{\{/, 'Inside an expression, write names without `${{ }}`.'],
  [/^\.\d+/, 'Write an index in brackets: `list[0]`.'],
];

/** Returns the error for an unexpected token at offset `at` of the expression that `source` starts with. */
export function unexpectedToken(source: string, at: number): ExpressionSyntaxError {
  const nested = source.lastIndexOf('${{', at);
  const start = nested >= 0 && nested >= at - 2 ? nested : at;
  const not = /(?<![\w.])not\s+$/.exec(source.slice(0, start));
  if (not) return new ExpressionSyntaxError([not.index, not.index + 3], '`not` is not an operator.', 'Write `!`.', '!');
  const rest = source.slice(start);
  if (/^\s*(?:\}\}|$)/.test(rest)) {
    const end = source.slice(0, start).trimEnd().length;
    return new ExpressionSyntaxError([Math.max(0, end - 1), end], 'The expression ends too early.');
  }
  for (const [pattern, hint, replacement] of FOREIGN_OPERATORS) {
    const [token] = pattern.exec(rest) ?? [];
    if (token)
      return new ExpressionSyntaxError([start, start + token.length], `Unexpected \`${token}\`.`, hint, replacement);
  }
  const [token = ''] = /^(?:[\p{ID_Continue}$]+|.)/su.exec(rest) ?? [];
  return new ExpressionSyntaxError([start, start + token.length], `Unexpected \`${token}\`.`);
}

const WITHOUT_DOLLAR = /(?<!\$)\{\{(?=\s*(?:inputs?|steps|vars|secrets|env|run)\.[\p{ID_Start}_][^{}]{0,200}\}\})/u;
const SINGLE_BRACES = /\$\{\s*((?:input|steps|vars|secrets)\.[\p{ID_Start}_][^{}]{0,200})\}/u;

/**
 * Throws on text such as `{{ input.a }}` or `${input.a}`. It was clearly meant as an expression, but would be used as
 * plain text.
 */
export function rejectMistypedExpression(text: string, offset: number): void {
  const match = WITHOUT_DOLLAR.exec(text) ?? SINGLE_BRACES.exec(text);
  if (!match) return;
  const [found, inner] = match;
  const opening = inner ? '${' : '{{';
  throw new ExpressionSyntaxError(
    [offset + match.index, offset + match.index + found.length],
    `An expression is written \`\${{ … }}\`; with \`${opening}\` this is plain text.`,
    `If the text is meant, write its opening as \`\${{ '${opening}' }}\`.`,
    inner ? `\${{ ${inner.trim()} }}` : '${{',
  );
}

const NO_CHANGE = 'An expression changes nothing.';
const UNSUPPORTED: Record<string, [what: string, hint?: string]> = {
  AssignmentExpression: ['Assignment', NO_CHANGE],
  UpdateExpression: ['Counting with `++` or `--`', `${NO_CHANGE} Write \`n + 1\`.`],
  NewExpression: ['`new`', 'Values are JSON, and there is no clock: read `run.started_at`, or call a tool.'],
  FunctionExpression: ['`function`', 'Write a callback as an arrow: `item => item.name`.'],
  ArrowFunctionExpression: ['A function as a value', 'An arrow can only be the argument of a method such as `map`.'],
  SequenceExpression: ['The comma operator', 'For a list, write `[a, b]`.'],
  TaggedTemplateExpression: ['A tagged template'],
  ThisExpression: ['`this`'],
  ImportExpression: ['`import`', 'Put code in a tool.'],
  '|': ['`|`', 'For "or", write `||`. In place of a filter, call a method: `name.toUpperCase()`, `name ?? \'none\'`.'],
  '&': ['`&`', 'For "and", write `&&`.'],
  '^': ['`^`', 'For a power, write `**`.'],
  '+': ['Unary `+`', 'Write `Number(text)`.'],
  instanceof: ['`instanceof`', 'Use `typeof` or `Array.isArray`.'],
  delete: ['`delete`', `${NO_CHANGE} To leave a field out, write \`{ ...object, field: undefined }\`.`],
};

/**
 * Returns the error for valid JavaScript that the expression language leaves out. `form` is an operator or the type of
 * an acorn node.
 */
export function unsupportedSyntax(form: string, span: [number, number]): ExpressionSyntaxError {
  const [what, hint] = UNSUPPORTED[form] ?? [/^[A-Z]/.test(form) ? 'This syntax' : `\`${form}\``];
  return new ExpressionSyntaxError(span, `${what} is not part of the expression language.`, hint);
}
