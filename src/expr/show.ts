// Prints an expression tree as source text.
import type { BinaryOperator, ChainLink, Expr, ExprOf, ObjectEntry } from './tree.ts';

const IDENTIFIER = /^[\p{ID_Start}_$][\p{ID_Continue}$\u200c\u200d]*$/u;
const BRIEF_LENGTH = 120;

/** Operator precedence, as in JavaScript. A higher number binds more tightly. */
const [LOOSEST, UNARY, TIGHTEST] = [0, 9, 10];
const PRECEDENCE: Record<BinaryOperator | ExprOf<'logical'>['op'], number> = {
  '??': 1,
  '||': 2,
  '&&': 3,
  '==': 4,
  '!=': 4,
  '<': 5,
  '<=': 5,
  '>': 5,
  '>=': 5,
  in: 5,
  '+': 6,
  '-': 6,
  '*': 7,
  '/': 7,
  '%': 7,
  '**': 8,
};

export function isIdentifier(name: string): boolean {
  return IDENTIFIER.test(name);
}

/** Returns source text, on one line, that parses back to the same tree. */
export function showExpr(expr: Expr): string {
  switch (expr.t) {
    case 'literal':
      return showLiteral(expr.value);
    case 'name':
      return expr.name;
    case 'step':
      return isIdentifier(expr.id) ? `steps.${expr.id}` : `steps[${quote(expr.id)}]`;
    case 'member':
      return `${showObject(expr)}${expr.optional ? '?.' : '.'}${expr.name}`;
    case 'index':
      return `${showObject(expr)}${expr.optional ? '?.' : ''}[${showExpr(expr.index)}]`;
    case 'method':
      return `${showObject(expr)}${expr.optional ? '?.' : '.'}${expr.name}(${showAll(expr.args)})`;
    case 'chain':
      return showExpr(expr.value);
    case 'call':
      return `${expr.name}(${showAll(expr.args)})`;
    case 'arrow': {
      const body = showExpr(expr.body);
      const params = expr.params.length === 1 ? expr.params[0] : `(${expr.params.join(', ')})`;
      return `${params} => ${body.startsWith('{') ? `(${body})` : body}`;
    }
    case 'spread':
      return `...${showExpr(expr.value)}`;
    case 'unary':
      return `${expr.op === 'typeof' ? 'typeof ' : expr.op}${operand(expr.value, expr.op === '-' ? TIGHTEST : UNARY)}`;
    case 'binary':
    case 'logical':
      return showOperation(expr);
    case 'conditional':
      return `${operand(expr.test, LOOSEST + 1)} ? ${showExpr(expr.yes)} : ${showExpr(expr.no)}`;
    case 'template':
      return `\`${expr.parts.map(showPart).join('')}\``;
    case 'list':
      return `[${showAll(expr.items)}]`;
    case 'object':
      return expr.entries.length === 0 ? '{}' : `{ ${expr.entries.map(showEntry).join(', ')} }`;
  }
}

/** Returns a value as it would be written in YAML: a literal as it is, and anything else inside `${{ }}`. */
export function asWritten(expr: Expr): string {
  return expr.t === 'literal' ? String(expr.value) : `\${{ ${showExpr(expr)} }}`;
}

/** Like `showExpr`, but abbreviates a long expression such as a whole prompt, for use in a message. */
export function showBriefly(expr: Expr): string {
  const text = showExpr(expr);
  return text.length > BRIEF_LENGTH ? `${text.slice(0, BRIEF_LENGTH - 1)}…` : text;
}

function showLiteral(value: ExprOf<'literal'>['value']): string {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential();
  return typeof value === 'string' ? quote(value) : String(value);
}

/** Writes text as a string literal in single quotes. */
export function quote(text: string): string {
  return `'${escaped(text).replaceAll("'", "\\'")}'`;
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"');
}

function precedenceOf(expr: Expr): number {
  if (expr.t === 'binary' || expr.t === 'logical') return PRECEDENCE[expr.op];
  if (expr.t === 'unary' || (expr.t === 'literal' && typeof expr.value === 'number' && expr.value < 0)) return UNARY;
  return expr.t === 'conditional' || expr.t === 'arrow' ? LOOSEST : TIGHTEST;
}

/** Prints an operand, in brackets if it binds less tightly than `minPrecedence`. */
function operand(expr: Expr, minPrecedence: number): string {
  return precedenceOf(expr) < minPrecedence ? `(${showExpr(expr)})` : showExpr(expr);
}

function showOperation({ op, left, right }: ExprOf<'binary' | 'logical'>): string {
  if (op === '**') return `${operand(left, TIGHTEST)} ** ${operand(right, PRECEDENCE[op])}`;
  if (op !== '??') return `${operand(left, PRECEDENCE[op])} ${op} ${operand(right, PRECEDENCE[op] + 1)}`;
  // `??` may not be mixed with `&&` or `||` without brackets.
  const aboveLogic = PRECEDENCE['&&'] + 1;
  return `${operand(left, precedenceOf(left) === PRECEDENCE[op] ? LOOSEST : aboveLogic)} ?? ${operand(right, aboveLogic)}`;
}

function showObject({ object }: ChainLink): string {
  const needsBrackets = object.t === 'chain' || (object.t === 'literal' && typeof object.value === 'number');
  return needsBrackets ? `(${showExpr(object)})` : operand(object, TIGHTEST);
}

function showAll(items: Expr[]): string {
  return items.map(showExpr).join(', ');
}

function showPart(part: string | Expr): string {
  return typeof part === 'string' ? escaped(part).replace(/`|\$(?=\{)/g, '\\$&') : `\${${showExpr(part)}}`;
}

function showEntry({ key, value }: ObjectEntry): string {
  if (key === undefined) return `...${showExpr(value)}`;
  if (typeof key !== 'string') return `[${showExpr(key)}]: ${showExpr(value)}`;
  return `${isIdentifier(key) ? key : quote(key)}: ${showExpr(value)}`;
}
