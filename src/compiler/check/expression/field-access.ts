// Types `object.name` and `object[index]`, and suggests a fix for a field that does not exist.
import { METHODS } from '../../../expr/functions/table.ts';
import { isIdentifier, quote, showBriefly, showExpr } from '../../../expr/show.ts';
import type { Expr, ExprOf } from '../../../expr/tree.ts';
import { suggest } from '../../../plan/suggest.ts';
import {
  ABSENT,
  ERROR,
  hasKind,
  literalOf,
  membersOf,
  objectsIn,
  orAbsent,
  STRING,
  showType,
  type Type,
  unionOf,
} from '../../../types/index.ts';
import type { Place } from '../../diagnostics/diagnostic.ts';
import { listNames, suggestionOrHint } from './names.ts';
import { meetsRequirement, REQUIREMENTS, requireType, type TypeRequirement } from './requirements.ts';
import { declaredField, itemAt, itemsOf, minLengthOf, valuesOf } from './type-parts.ts';
import { quoteExpr, reportAt, type Typer } from './typer.ts';

type Read = ExprOf<'member' | 'index'>;

const SEQUENCE: TypeRequirement = { description: 'a list or an object', kinds: ['list', 'string'] };
/** Other workflow tools put a step's result under these fields, as in `steps.a.outputs`. */
const RESULT_WRAPPERS = new Set(['output', 'outputs', 'result']);

/** Returns the type of a field. The caller has already removed null and absent from `object`. */
export function typeOfField(object: Type, name: string, read: Read, typer: Typer): Type {
  const members = membersOf(object);
  const fields = members.map((member) => declaredField(member, name));
  if (members.length > 0 && fields.every((field) => !field)) return reportUnknownField(object, name, read, typer);
  // A closed object that lacks the field gives an absent value. An open one might hold anything there.
  const lacking = members.find((member, at) => !fields[at] && (member.kind !== 'object' || member.inexact));
  if (!lacking) return unionOf(fields.map((field) => field ?? ABSENT));
  typer.report({
    code: 'unknown-field',
    at: placeOfName(read, typer),
    message: `${quoteExpr(read.object)} may be ${showType(lacking)}, which has no field \`${name}\`.`,
    hint:
      lacking.kind === 'object'
        ? 'First compare a field that tells the alternatives apart, or close them with `additionalProperties: false`.'
        : 'Guard it with `typeof` or `Array.isArray` first.',
  });
  return ERROR;
}

function reportUnknownField(object: Type, name: string, read: Read, typer: Typer): Type {
  const diagnostic = { code: 'unknown-field', at: placeOfName(read, typer) } as const;
  const names = [...new Set(objectsIn(object).flatMap((member) => [...member.fields.keys()]))];
  const hasLength = hasKind(object, 'list') || hasKind(object, 'string');
  const isCount = hasLength && /^(?:size|count|len)$/.test(name);
  const suggestion = isCount ? 'length' : suggest(name, hasLength ? [...names, 'length'] : names);
  const subject = hasKind(object, 'object')
    ? quoteExpr(read.object)
    : `${quoteExpr(read.object)} is ${showType(object)}, which`;
  const message = `${subject} has no field \`${name}\`.`;
  if (suggestion && read.t === 'member' && !isIdentifier(suggestion)) {
    typer.report({
      ...diagnostic,
      message,
      hint: `Did you mean \`${showBriefly(read.object)}[${quote(suggestion)}]\`?`,
    });
  } else {
    const written = suggestion && read.t === 'index' ? quote(suggestion) : suggestion;
    const otherwise = hintFor(object, name, read.object) ?? listNames('Its fields are', names);
    const { hint, replacement } = suggestionOrHint(written, otherwise);
    const isWritten = read.t === 'member' || read.index.t === 'literal';
    typer.report({ ...diagnostic, message, hint, ...(isWritten && replacement && { replacement }) });
  }
  return ERROR;
}

function hintFor(object: Type, name: string, expr: Expr): string | undefined {
  const shown = showBriefly(expr);
  if (expr.t === 'step' && RESULT_WRAPPERS.has(name))
    return `\`${shown}\` is the step's result itself: leave \`.${name}\` out.`;
  if (objectsIn(itemsOf(object)).some((item) => item.fields.has(name))) {
    return `Its items have that field: write \`${shown}.map(item => item.${name})\` or \`${shown}[0]?.${name}\`.`;
  }
  const isMethod = (['string', 'list'] as const).some((kind) => hasKind(object, kind) && METHODS[kind].has(name));
  return isMethod ? `It is a method: write \`${name}(…)\`.` : undefined;
}

function placeOfName(read: Read, typer: Typer): Place {
  if (read.t === 'index') return typer.origins.of(read.index);
  const place = typer.origins.of(read);
  return place.span ? { ...place, span: [place.span[1] - read.name.length, place.span[1]] } : place;
}

export function typeOfIndex(object: Type, index: Type, read: ExprOf<'index'>, typer: Typer): Type {
  if (object.kind === 'never') return object;
  if (meetsRequirement(object, REQUIREMENTS.object)) return typeOfKey(object, index, read, typer);
  if (requireType(object, SEQUENCE, read.object, 'before `[`', typer).kind === 'error') return ERROR;
  if (requireType(index, REQUIREMENTS.number, read.index, 'as the index', typer).kind === 'error') return ERROR;
  const position = literalOf(index);
  if (typeof position === 'number' && position < 0 && read.index.t === 'literal') {
    const hint = `To count from the end, write \`${showBriefly(read.object)}.at(${position})\`.`;
    return reportAt(typer, read.index, { code: 'type-mismatch', message: 'An index cannot be negative.', hint });
  }
  if (minLengthOf(object) > 0 && meetsRequirement(object, REQUIREMENTS.list) && isLastIndex(read))
    return itemsOf(object);
  return typeAtPosition(object, typeof position === 'number' && position >= 0 ? position : undefined);
}

/** Returns the type of the item at a position of a list or a string, or of any item if there is no position. */
export function typeAtPosition(sequence: Type, position: number | undefined): Type {
  return unionOf(membersOf(sequence).map((one) => (one.kind === 'list' ? itemAt(one, position) : orAbsent(STRING))));
}

/** Whether the expression is `list[list.length - 1]`. */
function isLastIndex({ object, index }: ExprOf<'index'>): boolean {
  return index.t === 'binary' && showExpr(index) === `${showExpr(object)}.length - 1`;
}

function typeOfKey(object: Type, key: Type, read: ExprOf<'index'>, typer: Typer): Type {
  if (requireType(key, REQUIREMENTS.string, read.index, 'as the key', typer).kind === 'error') return ERROR;
  const names = membersOf(key).flatMap((member) => member.samples ?? [literalOf(member)]);
  if (names.includes(undefined)) return orAbsent(unionOf(objectsIn(object).map(valuesOf)));
  const isDeclared = (name: string): boolean => objectsIn(object).some((member) => declaredField(member, name));
  // An object that is used as a lookup table need not have a field for every member of an enum.
  const mayMiss = names.map(String).some(isDeclared) && objectsIn(object).every((member) => !member.inexact);
  const types: Type[] = [];
  for (const name of names.map(String)) {
    const type = mayMiss && !isDeclared(name) ? ABSENT : typeOfField(object, name, read, typer);
    if (type.kind === 'error') return type;
    types.push(type);
  }
  return unionOf(types);
}
