// Works out which parts of an expression's value are sensitive, from the taints of the names that it reads.
import { childrenOf, type Expr, type ExprOf, type ObjectEntry } from '../expr/tree.ts';
import {
  dependsOnAllArguments,
  TAINT_RULES,
  taintOfComputedFields,
  taintOfList,
  taintOfStructure,
} from './functions.ts';
import {
  ANY_FIELD,
  ANY_ITEM,
  CLEAN,
  computedFrom,
  joinTaints,
  makeTaint,
  type PartKey,
  type Taint,
  taintAtKey,
  withParts,
} from './taint.ts';

/** Supplies the taints of the names and steps that an expression reads. */
export interface TaintScope {
  root(expr: ExprOf<'name' | 'step'>): Taint;
  /** Records in the taint's provenance that the value was read by this path, such as `steps.parse.email`. */
  read(taint: Taint, path: Expr): Taint;
  /** Adds to the taint of a `reduce` accumulator, and returns all that the accumulator is known to hold. */
  accumulate(expr: Expr, taint: Taint): Taint;
}

/** Returns the taint of an expression's value. `params` has the parameters of the enclosing arrow functions. */
export function taintOfExpr(root: Expr, scope: TaintScope, params: ReadonlyMap<string, Taint> = new Map()): Taint {
  function visit(expr: Expr): Taint {
    switch (expr.t) {
      case 'literal':
      case 'arrow':
        return CLEAN;
      case 'name':
      case 'step':
      case 'member':
      case 'index':
        return path(expr);
      case 'chain':
        return visit(expr.value);
      case 'spread':
        return taintAtKey(visit(expr.value), ANY_ITEM);
      case 'call':
      case 'method':
        return call(expr);
      case 'conditional':
        // Like a step's `if`, the condition only picks a branch. It is not part of the value.
        return joinTaints(visit(expr.yes), visit(expr.no));
      case 'logical':
        return expr.op === '??' ? joinTaints(visit(expr.left), visit(expr.right)) : fromAllOperands(expr);
      case 'unary':
        return expr.op === 'typeof' ? structureOf(expr.value) : fromAllOperands(expr);
      case 'binary':
        if (expr.op === 'in') return computedFrom(visit(expr.left), structureOf(expr.right));
        return childrenOf(expr).some(isNull)
          ? joinTaints(structureOf(expr.left), structureOf(expr.right))
          : fromAllOperands(expr);
      case 'template':
        return fromAllOperands(expr);
      case 'list':
        if (expr.items.some(({ t }) => t === 'spread')) return listWithSpreads(expr.items);
        return makeTaint([], expr.items.map(visit).entries());
      case 'object':
        return object(expr.entries);
    }
  }

  const fromAllOperands = (expr: Expr): Taint => computedFrom(...childrenOf(expr).map(visit));
  const structureOf = (expr: Expr): Taint => taintOfStructure(visit(expr));

  function listWithSpreads(items: Expr[]): Taint {
    const lists = items.map((item) => (item.t === 'spread' ? visit(item.value) : taintOfList(visit(item))));
    return taintOfList(joinTaints(...lists.map((list) => taintAtKey(list, ANY_ITEM))), ...lists);
  }

  function path(fullPath: Expr): Taint {
    const links: ExprOf<'member' | 'index'>[] = [];
    let start = fullPath;
    for (; start.t === 'member' || start.t === 'index'; start = start.object) links.push(start);
    const readLinks = (taint: Taint): Taint => links.reduceRight(readPart, taint);
    if (start.t !== 'name' && start.t !== 'step') return readLinks(visit(start));
    const param = start.t === 'name' ? params.get(start.name) : undefined;
    return param ? readLinks(param) : scope.read(readLinks(scope.root(start)), fullPath);
  }

  function readPart(taint: Taint, link: ExprOf<'member' | 'index'>): Taint {
    if (link.t === 'member') return taintAtKey(taint, link.name);
    if (link.index.t === 'literal')
      return taintAtKey(taint, typeof link.index.value === 'number' ? link.index.value : String(link.index.value));
    return joinTaints(taintAtKey(taint, ANY_FIELD), taintAtKey(taint, ANY_ITEM), computedFrom(visit(link.index)));
  }

  function call(expr: ExprOf<'call' | 'method'>): Taint {
    const arrow = expr.args.find((arg) => arg.t === 'arrow');
    const [subject = CLEAN, ...args] = childrenOf(expr)
      .filter((child) => child !== arrow)
      .map(visit);
    const callback = (...values: Taint[]): Taint => {
      if (!arrow) return CLEAN;
      const bound = arrow.params.map((name, position): [string, Taint] => [name, values[position] ?? CLEAN]);
      return taintOfExpr(arrow.body, scope, new Map([...params, ...bound]));
    };
    const rule = TAINT_RULES[expr.t].get(expr.name) ?? dependsOnAllArguments;
    return rule({ subject, args, callback, accumulate: (taint) => scope.accumulate(expr, taint) });
  }

  /**
   * A field with a literal name replaces an earlier field of that name. A spread or a computed name only might, so its
   * taint is joined with the earlier fields.
   */
  function object(entries: ObjectEntry[]): Taint {
    let taint = CLEAN;
    let written: [PartKey, Taint][] = [];
    for (const { key, value } of entries) {
      if (typeof key === 'string') {
        written.push([key, visit(value)]);
        continue;
      }
      const added = key
        ? taintOfComputedFields(visit(key), visit(value))
        : visit(value.t === 'spread' ? value.value : value);
      taint = joinTaints(withParts(taint, written), added);
      written = [];
    }
    return withParts(taint, written);
  }

  return visit(root);
}

function isNull(expr: Expr): boolean {
  return expr.t === 'literal' && expr.value === null;
}
