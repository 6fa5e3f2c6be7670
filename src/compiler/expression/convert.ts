import type * as Js from 'acorn';
import { roundingOf } from '../../expr/number.ts';
import { ABSENT_NAME, type BinaryOperator, type Expr, type ObjectEntry } from '../../expr/tree.ts';
import { ExpressionSyntaxError, type SourceSpan, unsupportedSyntax } from './syntax-errors.ts';

/** Records where a node was written. */
export type RecordSpan = <T extends object>(node: T, span: SourceSpan) => T;

const MAX_DEPTH = 200;
const OPERATORS = new Set(['+', '-', '*', '/', '%', '**', '==', '!=', '<', '<=', '>', '>=', 'in']);
/** `Date` has no functions in this language. It is listed so that the type checker can explain why. */
const NAMESPACES = new Set(['Math', 'Object', 'JSON', 'Number', 'String', 'Array', 'Date']);

const spanOf = (node: Js.Node): SourceSpan => [node.start, node.end];
const optionalIn = (node: Js.MemberExpression): { optional?: true } => (node.optional ? { optional: true } : {});

/**
 * Converts acorn's JavaScript syntax tree to an `Expr`, and throws on any syntax that the expression language lacks.
 */
export class AstConverter {
  readonly #source: string;
  readonly #locate: RecordSpan;
  #depth = 0;

  constructor(source: string, locate: RecordSpan) {
    this.#source = source;
    this.#locate = locate;
  }

  convert(node: Js.AnyNode): Expr {
    if (++this.#depth > MAX_DEPTH) {
      const message = `The expression is nested more than ${MAX_DEPTH} levels deep.`;
      throw new ExpressionSyntaxError(spanOf(node), message, 'Split it into `value` steps.');
    }
    const isBracketed = node.type === 'ParenthesizedExpression';
    const expr = isBracketed ? this.convert(node.expression) : this.#locate(this.#convertNode(node), spanOf(node));
    this.#depth--;
    return expr;
  }

  #convertNode(node: Js.AnyNode): Expr {
    switch (node.type) {
      case 'Literal':
        return { t: 'literal', value: literalValue(node) };
      case 'Identifier':
        if (node.name !== 'steps') return { t: 'name', name: node.name };
        throw new ExpressionSyntaxError(
          spanOf(node),
          '`steps` is read one step at a time, by its id.',
          'Write `steps.ID`.',
        );
      case 'MemberExpression':
        return this.#member(node);
      case 'ChainExpression':
        return { t: 'chain', value: this.convert(node.expression) };
      case 'CallExpression':
        return this.#call(node);
      case 'UnaryExpression':
        return this.#unary(node);
      case 'BinaryExpression': {
        const op = node.operator.replace(/^([=!]=)=$/, '$1');
        if (!OPERATORS.has(op)) throw unsupportedSyntax(op, this.#operatorSpan(node));
        return {
          t: 'binary',
          op: op as BinaryOperator,
          left: this.convert(node.left),
          right: this.convert(node.right),
        };
      }
      case 'LogicalExpression':
        return { t: 'logical', op: node.operator, left: this.convert(node.left), right: this.convert(node.right) };
      case 'ConditionalExpression': {
        const test = this.convert(node.test);
        return { t: 'conditional', test, yes: this.convert(node.consequent), no: this.convert(node.alternate) };
      }
      case 'TemplateLiteral':
        return this.#template(node);
      case 'ArrayExpression':
        return { t: 'list', items: node.elements.map((item) => this.convert(item ?? rejectArrayHole(node))) };
      case 'ObjectExpression':
        return this.#object(node);
      case 'SpreadElement':
        return { t: 'spread', value: this.convert(node.argument) };
      case 'AssignmentExpression':
        if (node.operator !== '=') throw unsupportedSyntax(node.type, spanOf(node));
        throw new ExpressionSyntaxError(this.#operatorSpan(node), '`=` does not compare.', 'Write `==`.', '==');
      default:
        throw unsupportedSyntax(node.type, spanOf(node));
    }
  }

  #operatorSpan(node: Js.BinaryExpression | Js.AssignmentExpression): SourceSpan {
    const start = this.#source.indexOf(node.operator, node.left.end);
    return [start, start + node.operator.length];
  }

  #unary({ operator, argument, start }: Js.UnaryExpression): Expr {
    if (operator !== '!' && operator !== '-' && operator !== 'typeof') {
      throw unsupportedSyntax(operator, [start, start + operator.length]);
    }
    const value = this.convert(argument);
    if (operator === '-' && value.t === 'literal' && typeof value.value === 'number') {
      return { t: 'literal', value: 0 - value.value };
    }
    return { t: 'unary', op: operator, value };
  }

  #member(node: Js.MemberExpression): Expr {
    const { object, property } = node;
    const name = nameOf(property, node.computed);
    if (object.type === 'Identifier' && object.name === 'steps' && name !== undefined) return { t: 'step', id: name };
    const base = this.convert(object);
    if (!node.computed && name !== undefined) return { t: 'member', object: base, name, ...optionalIn(node) };
    return { t: 'index', object: base, index: this.convert(property), ...optionalIn(node) };
  }

  /** The array of arguments is given the span of the function's name, so that a diagnostic can point to the name. */
  #call(node: Js.CallExpression): Expr {
    const { callee } = node;
    const argumentsAt = (name: Js.Node): Expr[] =>
      this.#locate(
        node.arguments.map((arg) => (arg.type === 'ArrowFunctionExpression' ? this.#arrow(arg) : this.convert(arg))),
        spanOf(name),
      );
    if (!node.optional && callee.type === 'Identifier')
      return { t: 'call', name: callee.name, args: argumentsAt(callee) };
    if (
      node.optional ||
      callee.type !== 'MemberExpression' ||
      callee.computed ||
      callee.property.type !== 'Identifier'
    ) {
      throw new ExpressionSyntaxError(
        spanOf(callee),
        'Only a function or a method of the table can be called, by its name.',
      );
    }
    const { object, property } = callee;
    if (object.type === 'Identifier' && NAMESPACES.has(object.name)) {
      return { t: 'call', name: `${object.name}.${property.name}`, args: argumentsAt(callee) };
    }
    const base = this.convert(object);
    return { t: 'method', object: base, name: property.name, args: argumentsAt(property), ...optionalIn(callee) };
  }

  #arrow(node: Js.ArrowFunctionExpression): Expr {
    if (node.async) throw unsupportedSyntax('async', [node.start, node.start + 'async'.length]);
    if (node.body.type === 'BlockStatement') {
      const hint = 'Put an object in brackets: `item => ({ name: item })`.';
      throw new ExpressionSyntaxError(spanOf(node.body), "An arrow's body is one expression, not a block.", hint);
    }
    return this.#locate(
      { t: 'arrow', params: node.params.map(paramName), body: this.convert(node.body) },
      spanOf(node),
    );
  }

  #template(node: Js.TemplateLiteral): Expr {
    const parts = node.quasis.flatMap((quasi, at) => {
      const inner = node.expressions[at];
      return [quasi.value.cooked ?? '', inner ? this.convert(inner) : ''];
    });
    return templateOrLiteral(parts);
  }

  #object(node: Js.ObjectExpression): Expr {
    const seen = new Set<string>();
    const entries = node.properties.map((property): ObjectEntry => {
      if (property.type === 'SpreadElement') {
        return this.#locate({ value: this.convert(property.argument) }, spanOf(property));
      }
      const at = spanOf(property.key);
      const written = (!property.computed && nameOf(property.key, false)) || this.convert(property.key);
      const key = typeof written === 'string' ? written : constantKey(written, property.computed);
      if (key !== undefined && seen.has(key)) throw new ExpressionSyntaxError(at, `The key \`${key}\` is given twice.`);
      if (key !== undefined) seen.add(key);
      return this.#locate({ key: key ?? written, value: this.convert(property.value) }, at);
    });
    return { t: 'object', entries };
  }
}

/** Returns a template with these parts, or a literal if all of them are text. */
export function templateOrLiteral(parts: (string | Expr)[]): Expr {
  if (parts.every((part) => typeof part === 'string')) return { t: 'literal', value: parts.join('') };
  return { t: 'template', parts: parts.filter((part) => part !== '') };
}

function nameOf(key: Js.AnyNode, computed: boolean): string | undefined {
  if (key.type === 'Identifier' && !computed) return key.name;
  return key.type === 'Literal' && typeof key.value === 'string' ? key.value : undefined;
}

/**
 * Returns the key if it is a constant. `{ 1: x }` has the key '1', but `{ [1]: x }` would coerce a number, so it is
 * left to the type checker.
 */
function constantKey(key: Expr, computed: boolean): string | undefined {
  return key.t === 'literal' && (!computed || typeof key.value === 'string') ? String(key.value) : undefined;
}

function paramName(param: Js.Pattern): string {
  if (param.type !== 'Identifier') {
    const hint = 'Name it and read its parts: `pair => pair[0]`, `user => user.name`.';
    throw new ExpressionSyntaxError(spanOf(param), 'A parameter is a plain name.', hint);
  }
  if (param.name === 'steps' || param.name === ABSENT_NAME || NAMESPACES.has(param.name)) {
    throw new ExpressionSyntaxError(spanOf(param), `\`${param.name}\` cannot be the name of a parameter.`);
  }
  return param.name;
}

function rejectArrayHole(list: Js.Node): never {
  throw new ExpressionSyntaxError(spanOf(list), 'The list has a comma with no item before it.');
}

function literalValue(node: Js.Literal): null | boolean | number | string {
  const { value, raw = '' } = node;
  if (node.regex || value instanceof RegExp) {
    const hint = 'Use `includes`, `startsWith`, `split` or `replaceAll`, or a `pattern` in a schema.';
    throw new ExpressionSyntaxError(spanOf(node), 'A regular expression is not part of the expression language.', hint);
  }
  if (typeof value === 'bigint' || (typeof value === 'number' && isInexact(value, raw))) {
    throw new ExpressionSyntaxError(spanOf(node), `The number ${raw} cannot be held exactly.`, 'Write it as a string.');
  }
  if (/^0\d/.test(raw)) {
    throw new ExpressionSyntaxError(
      spanOf(node),
      'A number cannot start with 0.',
      'Leave the zero out, or write a string.',
    );
  }
  return value ?? null;
}

function isInexact(value: number, raw: string): boolean {
  return /^0[box]/i.test(raw) ? !Number.isSafeInteger(value) : roundingOf(raw.replaceAll('_', '')) !== undefined;
}
