// The messages and hints for a value that does not fit the place where it is used.
import { showBriefly } from '../../expr/show.ts';
import type { Expr } from '../../expr/tree.ts';
import { suggest } from '../../plan/suggest.ts';
import { capitalize } from '../../plan/wording.ts';
import {
  filterType,
  hasKind,
  isSubtype,
  literalOf,
  membersOf,
  objectsIn,
  type PathSegment,
  showPath,
  showType,
  type Type,
  type TypeMismatch,
  withoutAbsent,
} from '../../types/index.ts';
import type { Place, RawDiagnostic, Suggestion } from '../diagnostics/diagnostic.ts';
import { listNames, suggestionOrHint } from './expression/names.ts';

/** What a value is used as, for the wording of a message. */
export interface ValueUse {
  role: 'argument' | 'result' | 'value';
  /** What receives the value, such as "the tool `send_email`". */
  owner: string;
  /** Where the schema is written. */
  declared?: Place;
}

const MAX_NAMES = 5;
const MAX_RULE_CHARACTERS = 200;

type UnplacedDiagnostic = Omit<RawDiagnostic, 'at'>;

function describeTarget(path: PathSegment[], { role, owner }: ValueUse): string {
  if (path.length === 0) return role === 'argument' ? `the arguments of ${owner}` : owner;
  return role === 'argument' ? `the argument \`${showPath(path)}\` of ${owner}` : `\`${showPath(path)}\` in ${owner}`;
}

/** Describes the required fields that one object lacks. */
export function describeMissing(group: TypeMismatch[], { role, owner }: ValueUse): UnplacedDiagnostic {
  const fields = group.map(({ path, expected }) => `\`${showPath(path)}\` (${showType(expected, 1)})`);
  const list = new Intl.ListFormat('en').format(fields);
  if (role === 'argument') {
    const message = `${capitalize(owner)} needs the argument${fields.length > 1 ? 's' : ''} ${list}.`;
    return { code: 'missing-argument', message, hint: `Add ${fields.length > 1 ? 'them' : 'it'} under \`with\`.` };
  }
  const message = `The result lacks ${list}, which ${owner} requires.`;
  return { code: 'missing-field', message, hint: 'Add it to the result, or take it out of `required`.' };
}

/** Describes one mismatch. `written` is the expression for exactly the offending value, if there is one. */
export function describeMismatch(mismatch: TypeMismatch, use: ValueUse, written: Expr | undefined): UnplacedDiagnostic {
  const { problem, path, found, detail } = mismatch;
  const target = describeTarget(path, use);
  if (problem === 'undeclared') return describeUndeclared(mismatch, use);
  if (problem === 'open') return describeOpen(mismatch, use, written);
  if (problem === 'condition') return describeCondition(mismatch, use);
  const isSetting = written !== undefined && /^vars\b/.test(showBriefly(written)) && literalOf(found) !== undefined;
  if (problem === 'literal') {
    const source = isSetting ? ` That is the value of \`${showBriefly(written)}\` in tenon.yaml.` : '';
    return { code: 'invalid-literal', message: `Invalid value for ${target}: ${detail}.${source}` };
  }

  const expected = withoutAbsent(mismatch.expected);
  const prefix = `Expected ${expected.kind === 'never' ? 'no value' : showType(expected)} for ${target}`;
  const isQuoted = written && written.t !== 'literal' && written.t !== 'object' && written.t !== 'list';
  const subject = isQuoted ? `\`${showBriefly(written)}\`` : 'it';
  const present = filterType(found, ({ kind }) => kind !== 'null' && kind !== 'absent');
  if (problem === 'absent' || (present.kind !== 'never' && isSubtype(present, expected))) {
    const state = problem === 'absent' ? 'absent' : 'null';
    const guard = isQuoted ? `\`${showBriefly(written)} != null\`` : 'an `if`';
    const message = `${prefix}, but ${subject} ${found.kind === 'absent' ? 'is always' : 'may be'} ${state}.`;
    return { code: 'possibly-absent', message, hint: `Give it a default with \`??\`, or guard it with ${guard}.` };
  }
  if (hasKind(found, 'unknown')) {
    const hint = 'Declare it in the schema that it comes from, or put `expect` on the step that gives it.';
    return { code: 'untyped-value', message: `${prefix}, but the type of ${subject} is unknown.`, hint };
  }
  const shown = `${showType(withoutAbsent(found))}${isSetting ? ' in tenon.yaml' : ''}`;
  const message = isQuoted ? `${prefix}, but ${subject} is ${shown}.` : `${prefix}, found ${shown}.`;
  return { code: 'type-mismatch', message, ...adviceFor(present, expected, written) };
}

function describeUndeclared({ path, expected, detail }: TypeMismatch, use: ValueUse): UnplacedDiagnostic {
  const name = path.at(-1);
  const isArgument = use.role === 'argument' && path.length === 1;
  const parent = capitalize(isArgument ? use.owner : describeTarget(path.slice(0, -1), use));
  const names = expected.kind === 'object' ? [...expected.fields.keys()] : [];
  const code = use.role === 'argument' ? 'unknown-argument' : 'unknown-field';
  const noun = isArgument ? 'argument' : 'field';
  const message =
    typeof name === 'string'
      ? `${parent} has no ${noun} \`${name}\`.`
      : `${parent} takes only the ${noun}s that it declares, but this value may hold any.`;
  return {
    code,
    message,
    ...suggestionOrHint(detail, listNames(`Its ${noun}s are`, names) || 'Declare it in the schema.'),
  };
}

function describeOpen(
  { path, names = [], found, expected }: TypeMismatch,
  use: ValueUse,
  written: Expr | undefined,
): UnplacedDiagnostic {
  const target = describeTarget(path, use);
  const subject = written && written.t !== 'object' ? `\`${showBriefly(written)}\`` : 'This value';
  const prefix = `${subject} may hold fields that it does not declare`;
  const declared = objectsIn(found).flatMap(({ fields }) => [...fields.keys()]);
  const wanted = declared.filter((name) => !names.includes(name) && objectsIn(expected)[0]?.fields.has(name));
  const advice = `${listNames('pass its fields one by one:', wanted) || 'pass its fields one by one.'}`;
  const hint = `Give the schema that it comes from \`additionalProperties: false\`, or ${advice}`;
  if (names.length === 0) return { code: 'open-object', message: `${prefix}, which ${target} would refuse.`, hint };
  const shown = names.slice(0, MAX_NAMES).map((name) => `\`${name}\``);
  if (names.length > MAX_NAMES) shown.push(`${names.length - MAX_NAMES} more`);
  const list = new Intl.ListFormat('en', { type: 'disjunction' }).format(shown);
  const message = `${prefix}, so whoever supplies it could set ${list} in ${target}.`;
  return { code: 'open-object', message, hint: `${hint} To let a field through, declare it in that schema.` };
}

function describeCondition({ path, found, condition = {} }: TypeMismatch, use: ValueUse): UnplacedDiagnostic {
  const text = JSON.stringify(condition);
  const rule = text.length > MAX_RULE_CHARACTERS ? `${text.slice(0, MAX_RULE_CHARACTERS)}…` : text;
  const [keyword] = Object.keys(condition);
  return {
    code: 'unmet-condition',
    message: `${capitalize(describeTarget(path, use))} may be ${showType(found)}, which breaks \`${keyword}\` in the schema.`,
    hint: `The schema says ${rule}. Pass what meets that in every case: add or drop a field, or tell the cases apart with \`if\` or \`switch\`.`,
  };
}

function adviceFor(found: Type, expected: Type, written: Expr | undefined): Suggestion {
  const value = literalOf(found);
  const choices = membersOf(expected)
    .map(literalOf)
    .filter((choice) => typeof choice === 'string');
  const takes = (kind: Type['kind']): boolean => hasKind(expected, kind);
  const isScalar = found.kind === 'number' || found.kind === 'boolean';
  if (typeof value === 'string' && choices.length > 0) return suggestionOrHint(suggest(value, choices), '');
  if (choices.length > 0)
    return { hint: 'Narrow it with an `enum` in the schema that it comes from, a guard or `expect`.' };
  if (isScalar && takes('string')) {
    return written?.t === 'literal'
      ? { hint: 'Put it in quotes.', replacement: `"${value}"` }
      : { hint: 'Convert it with `String(…)`.' };
  }
  if (found.kind === 'number' && takes('number'))
    return { hint: 'Round it with `Math.round(…)`, or declare it an integer.' };
  if (found.kind === 'string' && takes('number') && written?.t !== 'literal')
    return { hint: 'Convert it with `Number(…)`.' };
  if (written?.t === 'list' && takes('object')) return { hint: 'Write the entries without `- ` before them.' };
  if (typeof value === 'string' && takes('number') && /^-?\d+(\.\d+)?$/.test(value) && written?.t === 'literal')
    return { hint: 'Take the quotes off.', replacement: value };
  if (found.kind === 'list' && !takes('list')) return { hint: 'To use each item in turn, add `for_each`.' };
  return {};
}
