// Rewrites expressions that read a moved field, such as `steps.send.sid` to `steps.send.message.id`.

import type { Place } from '../compiler/index.ts';
import { isIdentifier, quote } from '../expr/show.ts';
import { type ChainLink, childrenOf, type Expr, isLink } from '../expr/tree.ts';
import type { YamlItem } from '../yaml-edit/item.ts';
import { allExpressions, type MigrationContext } from './context.ts';
import { type FieldPath, isNullable, showField, typeAt } from './fields.ts';
import type { FieldMapping } from './mapping.ts';

/** The value whose fields have moved: the old result, or the `input` that a policy reads. */
export interface ReadTarget {
  mapping: FieldMapping;
  /** Says which part of the old value an expression evaluates to, if any. */
  pathOf(expr: Expr): FieldPath | undefined;
  /** Returns the YAML string to edit. */
  itemAt(place: Place): YamlItem | undefined;
}

/** Rewrites each read of a field of the old result, in every routine that the result is passed to. */
export function rewriteResultReads(context: MigrationContext): void {
  const { output: mapping } = context.mappings;
  for (const routine of mapping.changesShape([]) ? context.transitiveCallers : []) {
    const target: ReadTarget = {
      mapping,
      pathOf: (expr) => context.resultPathOfExpr(expr, routine),
      itemAt: (place) => context.files.itemAt(place),
    };
    for (const expr of allExpressions(routine)) rewriteReads(context, expr, target);
  }
}

/** Rewrites the reads of moved fields in one expression. */
export function rewriteReads(context: MigrationContext, root: Expr, target: ReadTarget): void {
  /** `links` are the field accesses that follow `expr`, nearest first: `.a` and `.b` in `expr.a.b`. */
  function visit(expr: Expr, links: ChainLink[], parent?: Expr): void {
    const part = expr.t === 'chain' ? undefined : target.pathOf(expr);
    if (part && !rewriteChain(context, target, expr, part, links) && !ignoresFields(parent))
      noteWholeValueUse(context, target, expr, part);
    for (const child of childrenOf(expr)) {
      const isRead = isLink(expr) && child === expr.object;
      visit(child, isRead ? [expr, ...links] : [], expr.t === 'chain' ? parent : expr);
    }
  }
  visit(root, []);
}

/**
 * Whether the parent expression uses a value without looking at its fields, as a null test, a default or a conditional
 * does.
 */
function ignoresFields(parent: Expr | undefined): boolean {
  if (parent?.t === 'binary') return parent.op !== 'in' && [parent.left, parent.right].some(({ t }) => t === 'literal');
  return parent?.t === 'logical' || parent?.t === 'conditional' || parent?.t === 'arrow';
}

function noteWholeValueUse(context: MigrationContext, { mapping }: ReadTarget, expr: Expr, part: FieldPath): void {
  if (!mapping.changesShape(part)) return;
  const what = `the ${mapping.side} ${showField(part)}`.trim();
  context.notes.add(
    `${context.locationOf(context.compilation.origins.of(expr))} uses ${what} in one piece, and its shape changes.`,
  );
}

function fieldNameOf(link: ChainLink): string | undefined {
  if (link.t !== 'index') return link.t === 'member' ? link.name : undefined;
  return link.index.t === 'literal' && typeof link.index.value === 'string' ? link.index.value : undefined;
}

/** Rewrites one chain of field accesses. Returns whether the chain reads any field by name. */
function rewriteChain(
  context: MigrationContext,
  target: ReadTarget,
  object: Expr,
  scope: FieldPath,
  links: ChainLink[],
): boolean {
  const { mapping } = target;
  const path = [...scope];
  for (const link of links) {
    const name = fieldNameOf(link);
    if (name === undefined) break;
    path.push(name);
    const place = context.compilation.origins.of(link);
    if (mapping.isUnmapped(path)) context.askForMapping(mapping.side, path, place);
    else if (mapping.moveOf(path)?.to === null)
      context.ask(mapping.side, path, place, 'is read here, so it cannot be dropped.');
    else if (!mapping.moveOf(path) && mapping.changesShape(path)) continue;
    else replaceAccessors(context, target, object, links.slice(0, path.length - scope.length), path);
    return true;
  }
  if (path.length > scope.length) noteWholeValueUse(context, target, object, path);
  return path.length > scope.length;
}

function replaceAccessors(
  context: MigrationContext,
  { mapping, itemAt }: ReadTarget,
  object: Expr,
  links: ChainLink[],
  path: FieldPath,
): void {
  const { origins } = context.compilation;
  const [to, depth] = [mapping.newPathOf(path), mapping.newPathOf(path.slice(0, -links.length))?.length ?? 0];
  if (!to || showField(to.slice(depth)) === showField(path.slice(-links.length))) return;
  const place = origins.of(links.at(-1) as ChainLink);
  const item = itemAt(place);
  if (place.key || !place.span || typeof item?.value !== 'string') {
    context.ask(mapping.side, path, place, 'is read in a key. Put it in a `value` step first.');
    return;
  }
  const accessors = to.slice(depth).map((name, index) => {
    const isOptional = index === 0 ? links[0]?.optional : isNullable(typeAt(mapping.after, to.slice(0, depth + index)));
    return isIdentifier(name) ? `${isOptional ? '?' : ''}.${name}` : `${isOptional ? '?.' : ''}[${quote(name)}]`;
  });
  const after = origins.of(object).span?.[1] ?? 0;
  const start = after + item.value.slice(after).search(/[^\s)]/);
  // An inherited expression is visited once for each skill that inherits it, so an earlier splice at this offset is
  // replaced.
  item.splices = [
    ...(item.splices ?? []).filter(([offset]) => offset !== start),
    [start, place.span[1], accessors.join('')],
  ];
}
