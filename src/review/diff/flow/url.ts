import { isScalar } from '../../../expr/text.ts';
import type { Expr } from '../../../expr/tree.ts';
import { text } from './expression.ts';
import { alternatives, bare, derived, literal, type Term, term } from './term.ts';

const ORIGIN = /^[a-z]+:\/\/[^/?#]+/i;

/** The `url` of an HTTP tool. The values in it are percent-encoded, except for a base at its start. */
export function urlOf(url: Expr, compute: (expr: Expr) => Term): Term {
  if (url.t !== 'template') return compute(url);
  const parts = url.parts.filter((part) => part !== '');
  return text(
    parts.map((part, at) => {
      if (typeof part === 'string') return literal(part);
      const computed = compute(part);
      const { value } = bare(computed);
      if (at === 0) return computed;
      return isScalar(value) ? derived(literal(encodeURIComponent(value)), computed) : term('encoded', [computed]);
    }),
  );
}

/** The part of a URL that decides where a request goes. */
export function hostOf(url: Term): Term {
  const { op, args, value } = bare(url);
  if (typeof value === 'string') return derived(literal(ORIGIN.exec(value)?.[0] ?? value), url);
  if (op === 'by environment') return derived(alternatives(op, args.map(hostOf)), url);
  if (op !== 'text') return url;
  const [first, second] = args as [Term, Term | undefined];
  const [start, next] = [bare(first).value, second && bare(second).value];
  // Until a `/`, a `?` or a `#` has ended the host, whatever follows may be part of it.
  const isEnded =
    typeof start === 'string'
      ? /^[a-z]+:\/\/[^/?#]+[/?#]/i.test(start)
      : typeof next === 'string' && /^[/?#]/.test(next);
  return isEnded ? derived(hostOf(first), url) : url;
}

/** Whether the arguments of a call can decide where it goes. */
export function isChosenByCaller(url: Expr, compute: (expr: Expr) => Term): boolean {
  const readsInput = ({ op, args }: Term): boolean => op === 'input' || args.some(readsInput);
  return readsInput(hostOf(urlOf(url, compute)));
}
