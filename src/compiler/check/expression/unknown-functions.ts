// Reports a call of a function or a method that does not exist, with a hint for what to write instead.
import { FUNCTIONS, isReceiver, METHODS } from '../../../expr/functions/table.ts';
import type { ExprOf } from '../../../expr/tree.ts';
import { suggest } from '../../../plan/suggest.ts';
import { showType, type Type } from '../../../types/index.ts';
import { suggestionOrHint } from './names.ts';
import { quoteExpr, reportAt, type Typer } from './typer.ts';

/** Maps names from other languages, and JavaScript's mutating methods, to the built-in that does the same job. */
const FOREIGN_FUNCTION_NAMES = new Map(
  Object.entries({
    toJSON: 'JSON.stringify',
    fromJSON: 'JSON.parse',
    parseInt: 'Number',
    parseFloat: 'Number',
    int: 'Number',
    float: 'Number',
    str: 'String',
    sort: 'toSorted',
    reverse: 'toReversed',
    contains: 'includes',
    lower: 'toLowerCase',
    upper: 'toUpperCase',
    strip: 'trim',
    charAt: 'at',
    push: 'concat',
    any: 'some',
    all: 'every',
    forEach: 'map',
  }),
);

const HINTS: [names: RegExp, hint: string][] = [
  [/^(?:Date\b|now$)/, 'There is no clock: read `run.started_at`, or call a tool.'],
  [/^(?:Math\.)?random$/, 'There is no randomness: use a `split` step, or call a tool.'],
  [/^(?:len|size|length)$/, 'Read `.length`, without brackets.'],
  [/^Boolean$/, 'Compare instead: `value != null`.'],
  [/^toString$/, 'Write `String(value)` or `JSON.stringify(value)`.'],
  [/^localeCompare$/, 'Order by code unit: `a < b ? -1 : 1`.'],
  [/^(?:match|matchAll|search|test)$/, 'There are no regular expressions: use `includes`, `startsWith` or `split`.'],
  [/^(?:keys|values|entries|items)$/, 'Use `Object.keys`, `Object.values` or `Object.entries`.'],
  [/^(?:hasOwnProperty|Object\.hasOwn|has)$/, "Write `'name' in object`."],
  [/^Object\.assign$/, 'Write `{ ...a, ...b }`.'],
  [/^(?:success|failure|always)$/, 'Use `fallback` or `finally` for what runs after a failure.'],
];

const hintFor = (name: string): string | undefined => HINTS.find(([names]) => names.test(name))?.[1];

export function reportUnknownFunction({ name, args }: ExprOf<'call'>, typer: Typer): Type {
  const known = FOREIGN_FUNCTION_NAMES.get(name) ?? name;
  const names = [...FUNCTIONS.keys()];
  const isMethod = Object.values(METHODS).some((table) => table.has(known));
  const hint = hintFor(name) ?? (isMethod ? `It is a method: write \`value.${known}(…)\`.` : undefined);
  const suggestion = hint ? undefined : (names.find((one) => one.endsWith(`.${known}`)) ?? suggest(known, names));
  const message = `There is no function \`${name}\`.`;
  return reportAt(typer, args, {
    code: 'unknown-function',
    message,
    ...suggestionOrHint(suggestion, hint ?? 'Compute it in a tool.'),
  });
}

/** `lacking` is the member of the receiver's type that has no such method. */
export function reportUnknownMethod(
  { object, name, args }: ExprOf<'method'>,
  receiver: Type,
  lacking: Type,
  typer: Typer,
): Type {
  const names = isReceiver(lacking.kind) ? [...METHODS[lacking.kind].keys()] : [];
  const hint = hintFor(name);
  const suggestion = hint ? undefined : suggest(FOREIGN_FUNCTION_NAMES.get(name) ?? name, names);
  const verb = receiver === lacking ? 'is' : 'may be';
  const message = `${quoteExpr(object)} ${verb} ${showType(lacking)}, which has no method \`${name}\`.`;
  const guard = receiver === lacking ? '' : 'Guard it with `typeof` or `Array.isArray` first.';
  return reportAt(typer, args, { code: 'unknown-function', message, ...suggestionOrHint(suggestion, hint ?? guard) });
}
