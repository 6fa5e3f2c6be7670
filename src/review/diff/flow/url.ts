// Turns the URL of an HTTP tool into a term (a symbolic value), and finds the part of it that decides the host.

import type { Expr } from '../../../expr/tree.ts';
import { isScalar } from '../../../expr/value.ts';
import { concatTerms } from './expression.ts';
import { alternatives, inheritSources, literal, stripSources, type Term, term } from './term.ts';

const ORIGIN = /^[a-z]+:\/\/[^/?#]+/i;

/** Returns the term for a tool's `url`. Embedded values are percent-encoded, except for a base URL at the start. */
export function urlTerm(url: Expr, compute: (expr: Expr) => Term): Term {
  if (url.t !== 'template') return compute(url);
  const parts = url.parts.filter((part) => part !== '');
  return concatTerms(
    parts.map((part, index) => {
      if (typeof part === 'string') return literal(part);
      const computed = compute(part);
      const { value } = stripSources(computed);
      if (index === 0) return computed;
      return isScalar(value)
        ? inheritSources(literal(encodeURIComponent(value)), computed)
        : term('encoded', [computed]);
    }),
  );
}

/** Returns the part of a URL that decides which host a request goes to. */
export function hostTerm(url: Term): Term {
  const { op, args, value } = stripSources(url);
  if (typeof value === 'string') return inheritSources(literal(ORIGIN.exec(value)?.[0] ?? value), url);
  if (op === 'by environment') return inheritSources(alternatives(op, args.map(hostTerm)), url);
  if (op !== 'text') return url;
  const [first, second] = args as [Term, Term | undefined];
  const [start, next] = [stripSources(first).value, second && stripSources(second).value];
  // Until a `/`, a `?` or a `#` has ended the host, whatever follows may be part of it.
  const isHostComplete =
    typeof start === 'string'
      ? /^[a-z]+:\/\/[^/?#]+[/?#]/i.test(start)
      : typeof next === 'string' && /^[/?#]/.test(next);
  return isHostComplete ? inheritSources(hostTerm(first), url) : url;
}

/** Whether the arguments of a call can decide its host. */
export function isHostChosenByCaller(url: Expr, compute: (expr: Expr) => Term): boolean {
  const readsInput = ({ op, args }: Term): boolean => op === 'input' || args.some(readsInput);
  return readsInput(hostTerm(urlTerm(url, compute)));
}
