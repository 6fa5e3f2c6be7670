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

/** What an expression can read. */
export interface TaintScope {
  root(expr: ExprOf<'name' | 'step'>): Taint;
  /** Adds to a value's trail that it was read by this path, such as `steps.parse.email`. */
  read(taint: Taint, path: Expr): Taint;
  /** Adds to a value that feeds itself, and gives all that it is known to hold. */
  accumulate(expr: Expr, taint: Taint): Taint;
}

/** What is sensitive in the value of an expression. */
export function taintOfExpr(top: Expr, reader: TaintScope, params: ReadonlyMap<string, Taint> = new Map()): Taint {
  function of(expr: Expr): Taint {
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
        return of(expr.value);
      case 'spread':
        return taintAtKey(of(expr.value), ANY_ITEM);
      case 'call':
      case 'method':
        return applied(expr);
      case 'conditional':
        // A condition chooses, as a step's `if` does, and is no part of the value.
        return joinTaints(of(expr.yes), of(expr.no));
      case 'logical':
        return expr.op === '??' ? joinTaints(of(expr.left), of(expr.right)) : mixed(expr);
      case 'unary':
        return expr.op === 'typeof' ? outline(expr.value) : mixed(expr);
      case 'binary':
        if (expr.op === 'in') return computedFrom(of(expr.left), outline(expr.right));
        return childrenOf(expr).some(isNull) ? joinTaints(outline(expr.left), outline(expr.right)) : mixed(expr);
      case 'template':
        return mixed(expr);
      case 'list':
        if (expr.items.some(({ t }) => t === 'spread')) return spreading(expr.items);
        return makeTaint([], expr.items.map(of).entries());
      case 'object':
        return object(expr.entries);
    }
  }

  const mixed = (expr: Expr): Taint => computedFrom(...childrenOf(expr).map(of));
  const outline = (expr: Expr): Taint => taintOfStructure(of(expr));

  function spreading(items: Expr[]): Taint {
    const lists = items.map((item) => (item.t === 'spread' ? of(item.value) : taintOfList(of(item))));
    return taintOfList(joinTaints(...lists.map((list) => taintAtKey(list, ANY_ITEM))), ...lists);
  }

  function path(whole: Expr): Taint {
    const links: ExprOf<'member' | 'index'>[] = [];
    let start = whole;
    for (; start.t === 'member' || start.t === 'index'; start = start.object) links.push(start);
    const follow = (taint: Taint): Taint => links.reduceRight(part, taint);
    if (start.t !== 'name' && start.t !== 'step') return follow(of(start));
    const param = start.t === 'name' ? params.get(start.name) : undefined;
    return param ? follow(param) : reader.read(follow(reader.root(start)), whole);
  }

  function part(taint: Taint, link: ExprOf<'member' | 'index'>): Taint {
    if (link.t === 'member') return taintAtKey(taint, link.name);
    if (link.index.t === 'literal')
      return taintAtKey(taint, typeof link.index.value === 'number' ? link.index.value : String(link.index.value));
    return joinTaints(taintAtKey(taint, ANY_FIELD), taintAtKey(taint, ANY_ITEM), computedFrom(of(link.index)));
  }

  function applied(expr: ExprOf<'call' | 'method'>): Taint {
    const arrow = expr.args.find((arg) => arg.t === 'arrow');
    const [subject = CLEAN, ...args] = childrenOf(expr)
      .filter((child) => child !== arrow)
      .map(of);
    const callback = (...values: Taint[]): Taint => {
      if (!arrow) return CLEAN;
      const bound = arrow.params.map((name, position): [string, Taint] => [name, values[position] ?? CLEAN]);
      return taintOfExpr(arrow.body, reader, new Map([...params, ...bound]));
    };
    const rule = TAINT_RULES[expr.t].get(expr.name) ?? dependsOnAllArguments;
    return rule({ subject, args, callback, accumulate: (taint) => reader.accumulate(expr, taint) });
  }

  /** A field that is written out replaces what came before it. One that is spread or computed only may. */
  function object(entries: ObjectEntry[]): Taint {
    let taint = CLEAN;
    let written: [PartKey, Taint][] = [];
    for (const { key, value } of entries) {
      if (typeof key === 'string') {
        written.push([key, of(value)]);
        continue;
      }
      const more = key ? taintOfComputedFields(of(key), of(value)) : of(value.t === 'spread' ? value.value : value);
      taint = joinTaints(withParts(taint, written), more);
      written = [];
    }
    return withParts(taint, written);
  }

  return of(top);
}

function isNull(expr: Expr): boolean {
  return expr.t === 'literal' && expr.value === null;
}
