import type { Place } from '../compiler/diagnostics/finding.ts';
import { isIdentifier, quote } from '../expr/show.ts';
import { childrenOf, type Expr, isLink, type Link } from '../expr/tree.ts';
import type { YamlItem } from '../yaml-edit/item.ts';
import { allExpressions, type MigrationContext } from './context.ts';
import { type FieldPath, isNullable, showField, typeAt } from './fields.ts';
import type { FieldMapping } from './mapping.ts';

export interface ReadTarget {
  mapping: FieldMapping;
  /** Which part of the old value an expression gives, if any. */
  partOf(expr: Expr): FieldPath | undefined;
  /** The string to make the change in. */
  itemAt(place: Place): YamlItem | undefined;
}

/** Rewrites each read of a field of the old result, wherever the result has gone. */
export function rewriteResultReads(job: MigrationContext): void {
  const { output: mapping } = job.mappings;
  for (const routine of mapping.reshapes([]) ? job.users : []) {
    const reading: ReadTarget = {
      mapping,
      partOf: (expr) => job.partRead(expr, routine),
      itemAt: (place) => job.files.at(place),
    };
    for (const expr of allExpressions(routine)) rewriteReads(job, expr, reading);
  }
}

export function rewriteReads(job: MigrationContext, root: Expr, reading: ReadTarget): void {
  /** `links` are those that read on from `expr`, nearest first. */
  function visit(expr: Expr, links: Link[], parent?: Expr): void {
    const part = expr.t === 'chain' ? undefined : reading.partOf(expr);
    if (part && !rewrite(job, reading, expr, part, links) && !handsOn(parent)) noteWhole(job, reading, expr, part);
    for (const child of childrenOf(expr)) {
      const isRead = isLink(expr) && child === expr.object;
      visit(child, isRead ? [expr, ...links] : [], expr.t === 'chain' ? parent : expr);
    }
  }
  visit(root, []);
}

/** A test for null, a default and a choice do not look inside a value. */
function handsOn(parent: Expr | undefined): boolean {
  if (parent?.t === 'binary') return parent.op !== 'in' && [parent.left, parent.right].some(({ t }) => t === 'literal');
  return parent?.t === 'logical' || parent?.t === 'conditional' || parent?.t === 'arrow';
}

function noteWhole(job: MigrationContext, { mapping }: ReadTarget, expr: Expr, part: FieldPath): void {
  if (!mapping.reshapes(part)) return;
  const what = `the ${mapping.side} ${showField(part)}`.trim();
  job.notes.add(`${job.where(job.compilation.origins.of(expr))} uses ${what} in one piece, and its shape changes.`);
}

function nameIn(link: Link): string | undefined {
  if (link.t !== 'index') return link.t === 'member' ? link.name : undefined;
  return link.index.t === 'literal' && typeof link.index.value === 'string' ? link.index.value : undefined;
}

/** Gives whether the links read a field by its name. */
function rewrite(job: MigrationContext, reading: ReadTarget, holder: Expr, scope: FieldPath, links: Link[]): boolean {
  const { mapping } = reading;
  const path = [...scope];
  for (const link of links) {
    const name = nameIn(link);
    if (name === undefined) break;
    path.push(name);
    const place = job.compilation.origins.of(link);
    if (mapping.isOpen(path)) job.askPlace(mapping.side, path, place);
    else if (mapping.of(path)?.to === null)
      job.ask(mapping.side, path, place, 'is read here, so it cannot be dropped.');
    else if (!mapping.of(path) && mapping.reshapes(path)) continue;
    else move(job, reading, holder, links.slice(0, path.length - scope.length), path);
    return true;
  }
  if (path.length > scope.length) noteWhole(job, reading, holder, path);
  return path.length > scope.length;
}

function move(
  job: MigrationContext,
  { mapping, itemAt }: ReadTarget,
  holder: Expr,
  links: Link[],
  path: FieldPath,
): void {
  const { origins } = job.compilation;
  const [to, depth] = [mapping.placeOf(path), mapping.placeOf(path.slice(0, -links.length))?.length ?? 0];
  if (!to || showField(to.slice(depth)) === showField(path.slice(-links.length))) return;
  const place = origins.of(links.at(-1) as Link);
  const item = itemAt(place);
  if (place.key || !place.span || typeof item?.value !== 'string') {
    job.ask(mapping.side, path, place, 'is read in a key. Put it in a `value` step first.');
    return;
  }
  const accessors = to.slice(depth).map((name, at) => {
    const isOptional = at === 0 ? links[0]?.optional : isNullable(typeAt(mapping.after, to.slice(0, depth + at)));
    return isIdentifier(name) ? `${isOptional ? '?' : ''}.${name}` : `${isOptional ? '?.' : ''}[${quote(name)}]`;
  });
  const after = origins.of(holder).span?.[1] ?? 0;
  const start = after + item.value.slice(after).search(/[^\s)]/);
  // An expression that skills inherit is read in each.
  item.splices = [...(item.splices ?? []).filter(([at]) => at !== start), [start, place.span[1], accessors.join('')]];
}
