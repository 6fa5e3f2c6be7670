import { type Expr, visitExpr } from './tree.ts';

type Expressions = (Expr | undefined)[];

/** The fields of a root that expressions read by name: the `X` of each `secrets.X` and `secrets['X']`. */
export function fieldsRead(root: string, expressions: Expressions): string[] {
  const names = new Set<string | undefined>();
  for (const expr of expressions) if (expr) visitExpr(expr, (node) => names.add(fieldOf(root, node)));
  return [...names].filter((name) => name !== undefined);
}

/** Those whose absence the author has not provided for, with `??` or a comparison with null. */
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

/** The field that this node itself reads of a root. */
export function fieldOf(root: string, node: Expr): string | undefined {
  if ((node.t !== 'member' && node.t !== 'index') || node.object.t !== 'name' || node.object.name !== root) return;
  if (node.t === 'member') return node.name;
  return node.index.t === 'literal' ? String(node.index.value) : undefined;
}
