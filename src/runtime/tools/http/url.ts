import { childrenOf, type Expr } from '../../../expr/tree.ts';
import { asText, type Value } from '../../../expr/value.ts';
import { CallError } from '../../calls/failure.ts';

const BASE_ROOTS = new Set(['vars', 'env', 'secrets']);

/** Writes values into a URL so that each stays within the part where the author put it. */
export function buildUrl(expr: Expr, compute: (expr: Expr) => Value): URL {
  let text = '';
  let baseEnd = 0;
  const valueStarts: number[] = [];
  for (const part of partsOf(expr)) {
    if (typeof part === 'string') {
      text += text.length === baseEnd && text.endsWith('/') ? part.replace(/^\//, '') : part;
    } else if (text === '' && isBase(part)) {
      text = asText(compute(part)).trim();
      baseEnd = text.length;
    } else {
      const value = asText(compute(part));
      if (text.length === baseEnd && /^[^/]*\/\/[^/?#]+$/.test(text)) text += '/';
      valueStarts.push(text.length);
      text += encodeURIComponent(value);
    }
  }
  for (const start of valueStarts) checkSegment(text, start);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  const hint = valueStarts[0] === 0 ? ' Only a base from `vars`, `env` or `secrets` is not percent-encoded.' : '';
  throw new CallError('invalid_request', `"${text}" is not an http or https URL.${hint}`);
}

function partsOf(expr: Expr): (string | Expr)[] {
  if (expr.t === 'literal' && typeof expr.value === 'string') return [expr.value];
  if (expr.t !== 'template') return [expr];
  return expr.parts.flatMap((part) => (typeof part === 'object' && part.t === 'template' ? partsOf(part) : [part]));
}

/** Whether all of its text is the catalog's or the operator's. An input may choose among such texts. */
function isBase(expr: Expr): boolean {
  if (expr.t === 'name') return BASE_ROOTS.has(expr.name);
  if (expr.t === 'index') return isBase(expr.object);
  if (expr.t === 'conditional') return isBase(expr.yes) && isBase(expr.no);
  return childrenOf(expr).every(isBase);
}

/** No encoding saves these: `/users/..` and `/users/%2E%2E` both mean `/`, and `/users/` means all users. */
function checkSegment(text: string, at: number): void {
  const before = text.slice(0, at);
  if (/[?#]/.test(before) || !/\/\/.*\//.test(before)) return;
  const [segment = ''] = text.slice(before.lastIndexOf('/') + 1).split(/[/?#]/, 1);
  if (/^(\.|%2e){0,2}$/i.test(segment)) {
    throw new CallError(
      'invalid_request',
      `The value "${segment}" cannot be a part of a URL's path: it would change it.`,
    );
  }
}
