// The syntax tree of expressions, and helpers that walk it.

/**
 * An expression as a snapshot stores it: plain JSON, without source positions, with the node's kind in `t`. A YAML
 * value that has `${{ }}` somewhere inside is compiled to one expression.
 */
export type Expr =
  | { t: 'literal'; value: null | boolean | number | string }
  /** A root name such as `input`, a local name such as `item`, or an arrow function's parameter. */
  | { t: 'name'; name: string }
  /** `steps.ID`. `steps` is not a value by itself, so the steps that an expression reads are known before it runs. */
  | { t: 'step'; id: string }
  | { t: 'member'; object: Expr; name: string; optional?: true }
  | { t: 'index'; object: Expr; index: Expr; optional?: true }
  /** Wraps a chain that contains `?.`, and marks where its short circuit ends. */
  | { t: 'chain'; value: Expr }
  /** A call of a built-in function, such as `Math.max`. */
  | { t: 'call'; name: string; args: Expr[] }
  | { t: 'method'; object: Expr; name: string; args: Expr[]; optional?: true }
  | { t: 'arrow'; params: string[]; body: Expr }
  | { t: 'spread'; value: Expr }
  | { t: 'unary'; op: UnaryOperator; value: Expr }
  | { t: 'binary'; op: BinaryOperator; left: Expr; right: Expr }
  | { t: 'logical'; op: '&&' | '||' | '??'; left: Expr; right: Expr }
  | { t: 'conditional'; test: Expr; yes: Expr; no: Expr }
  | { t: 'template'; parts: (string | Expr)[] }
  | { t: 'list'; items: Expr[] }
  | { t: 'object'; entries: ObjectEntry[] };

export type UnaryOperator = '!' | '-' | 'typeof';
export type BinaryOperator = '+' | '-' | '*' | '/' | '%' | '**' | '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in';

/** A field of an object literal. An entry without a key is a spread of `value`. */
export interface ObjectEntry {
  key?: string | Expr;
  value: Expr;
}

export type ExprOf<T extends Expr['t']> = Extract<Expr, { t: T }>;

/** A node that reads from the value to its left, and so can be part of a `?.` chain. */
export type ChainLink = ExprOf<'member' | 'index' | 'method'>;

export function isLink(expr: Expr): expr is ChainLink {
  return expr.t === 'member' || expr.t === 'index' || expr.t === 'method';
}

/** The name that always evaluates to an absent value. No scope defines it. */
export const ABSENT_NAME = 'undefined';

export function childrenOf(expr: Expr): Expr[] {
  switch (expr.t) {
    case 'literal':
    case 'name':
    case 'step':
      return [];
    case 'member':
      return [expr.object];
    case 'index':
      return [expr.object, expr.index];
    case 'chain':
    case 'spread':
    case 'unary':
      return [expr.value];
    case 'call':
      return expr.args;
    case 'method':
      return [expr.object, ...expr.args];
    case 'arrow':
      return [expr.body];
    case 'binary':
    case 'logical':
      return [expr.left, expr.right];
    case 'conditional':
      return [expr.test, expr.yes, expr.no];
    case 'template':
      return expr.parts.filter((part) => typeof part !== 'string');
    case 'list':
      return expr.items;
    case 'object':
      return expr.entries.flatMap(({ key, value }) => (typeof key === 'object' ? [key, value] : [value]));
  }
}

/** Calls `visit` on an expression and on everything in it, parents first. */
export function visitExpr(expr: Expr, visit: (node: Expr) => void): void {
  visit(expr);
  for (const child of childrenOf(expr)) visitExpr(child, visit);
}

type Expressions = (Expr | undefined)[];

/** Lists the fields that the expressions read from a root name: the `X` of each `secrets.X` and `secrets['X']`. */
export function fieldsRead(root: string, expressions: Expressions): string[] {
  const names = new Set<string | undefined>();
  for (const expr of expressions) if (expr) visitExpr(expr, (node) => names.add(fieldOf(root, node)));
  return [...names].filter((name) => name !== undefined);
}

/** Like `fieldsRead`, but leaves out the fields that are optional because of a `??` or a comparison with null. */
export function fieldsNeeded(root: string, expressions: Expressions): string[] {
  const optional = new Set<string | undefined>();
  const visit = (node: Expr): void => {
    if (node.t === 'logical' && node.op === '??') visitExpr(node.left, (inner) => optional.add(fieldOf(root, inner)));
    if (node.t === 'binary' && node.right.t === 'literal' && node.right.value === null) {
      optional.add(fieldOf(root, node.left));
    }
  };
  for (const expr of expressions) if (expr) visitExpr(expr, visit);
  return fieldsRead(root, expressions).filter((name) => !optional.has(name));
}

/** Returns `X` if this node is `root.X` or `root['X']`. */
export function fieldOf(root: string, node: Expr): string | undefined {
  if ((node.t !== 'member' && node.t !== 'index') || node.object.t !== 'name' || node.object.name !== root) return;
  if (node.t === 'member') return node.name;
  return node.index.t === 'literal' ? String(node.index.value) : undefined;
}
