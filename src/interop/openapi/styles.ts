// Writes the expressions that serialize a tool's input in OpenAPI's parameter styles.
import { isIdentifier, quote } from '../../expr/show.ts';
import type { JsonObject } from '../../expr/value.ts';
import { UnsupportedError } from '../omission.ts';
import type { Shape } from './shape.ts';

/** A part of a tool's input, with the code of the expression that reads it. */
export interface InputValue {
  code: string;
  shape: Shape;
  /** Whether it may be absent or null. */
  optional: boolean;
}

/**
 * A name in a query or a form with the expression for its value, or an expression for an object of such names and
 * values.
 */
export type Pair = { name: string; code: string } | { spread: string };

const SEPARATORS = new Map(Object.entries({ form: ',', simple: ',', spaceDelimited: ' ', pipeDelimited: '|' }));

export function fieldOf(
  owner: Pick<InputValue, 'code' | 'optional'>,
  name: string,
  shape: Shape,
  required: boolean,
): InputValue {
  const step = isIdentifier(name)
    ? `${owner.optional ? '?' : ''}.${name}`
    : `${owner.optional ? '?.' : ''}[${quote(name)}]`;
  return { code: owner.code + step, shape, optional: owner.optional || !required || shape.nullable };
}

export function fieldsOf(input: InputValue): [string, InputValue][] {
  const fields = input.shape.kind === 'object' ? [...input.shape.fields] : [];
  return fields.map(([name, { shape, required }]) => [name, fieldOf(input, name, shape(), required)]);
}

export function embed(code: string): string {
  return `\${{ ${code} }}`;
}

export function asJsonText(input: InputValue): string {
  return nullSafe(input, `JSON.stringify(${input.code})`);
}

/** The pairs that a value gives in a query or a form. */
export function pairsOf(
  name: string,
  input: InputValue,
  { style = 'form', explode = style === 'form' }: JsonObject,
): Pair[] {
  const { shape, code } = input;
  if (shape.kind === 'scalar') return [{ name, code }];
  if (style === 'deepObject') {
    if (shape.kind === 'object') return spreadOf(input, `${name}[`, ']', { style });
    return pairsOf(`${name}[]`, input, {});
  }
  if (explode && shape.kind === 'object') return spreadOf(input, '', '', {});
  if (explode && shape.kind === 'list' && shape.item.kind === 'scalar') return [{ name, code }];
  const separator = SEPARATORS.get(String(style));
  if (separator === undefined) throw new UnsupportedError(`the style ${JSON.stringify(style)} has no meaning here`);
  return [{ name, code: joined(input, separator, false) }];
}

/** The expression for a header's value. */
export function headerOf(input: InputValue, { explode }: JsonObject): string {
  return joined(input, ',', explode === true);
}

/** The text that replaces a parameter in a path. */
export function segmentOf(name: string, input: InputValue, { style = 'simple', explode }: JsonObject): string {
  const exploded = explode === true && input.shape.kind !== 'scalar';
  if (style === 'simple') return embed(joined(input, ',', exploded));
  if (style === 'label') return `.${embed(joined(input, exploded ? '.' : ',', exploded))}`;
  if (style === 'matrix' && !exploded) return `;${encodeURIComponent(name)}=${embed(joined(input, ',', false))}`;
  throw new UnsupportedError(
    `the style ${JSON.stringify(style)}${exploded ? ' with explode' : ''} cannot be written into a path`,
  );
}

/** The value of `query`, `headers` or `form`. Named pairs come last, so that a spread cannot override them. */
export function mappingOf(pairs: Pair[]): JsonObject | string | undefined {
  const named = pairs.filter((pair) => 'name' in pair);
  const spreads = pairs.flatMap((pair) => ('spread' in pair ? [`...${pair.spread}`] : []));
  if (spreads.length > 0)
    return embed(`{ ${[...spreads, ...named.map(({ name, code }) => `${quote(name)}: ${code}`)].join(', ')} }`);
  const textOf = (code: string): string => /^'([\w ./+;=-]*)'$/.exec(code)?.[1] ?? embed(code);
  const keyOf = (name: string): string => (name.includes('{') || name === '<<' ? embed(quote(name)) : name);
  return named.length > 0 ? Object.fromEntries(named.map(({ name, code }) => [keyOf(name), textOf(code)])) : undefined;
}

/** A pair for each field of an object. */
export function spreadOf(input: InputValue, before: string, after: string, style: JsonObject): Pair[] {
  const rest = input.shape.kind === 'object' ? input.shape.rest : undefined;
  const fields = fieldsOf(input);
  if (!rest || (fields.length > 0 && rest.kind === 'untyped')) {
    const nested = fields.find(([, { shape }]) => shape.kind === 'object' && !style.style);
    if (nested)
      throw new UnsupportedError(`its field ${nested[0]} is an object, which only the style deepObject can write`);
    return fields.flatMap(([name, field]) => pairsOf(before + name + after, field, style));
  }
  if (![rest, ...fields.map(([, { shape }]) => shape)].every(({ kind }) => kind === 'scalar' || kind === 'untyped'))
    throw new UnsupportedError('it is a map of lists or objects');
  const name = before ? `${quote(before)} + field[0] + ${quote(after)}` : 'field[0]';
  const value = rest.kind === 'scalar' ? 'field[1]' : textOrJson('field[1]');
  const object = input.optional ? `${input.code} ?? {}` : input.code;
  return [{ spread: `Object.fromEntries(Object.entries(${object}).map(field => [${name}, ${value}]))` }];
}

/** An expression that leaves a string or null as it is, and turns any other value into JSON. */
export function textOrJson(code: string): string {
  return `${code} == null || typeof ${code} == 'string' ? ${code} : JSON.stringify(${code})`;
}

/** An expression that joins a list or a flat object into one string. */
function joined(input: InputValue, separator: string, exploded: boolean): string {
  const { shape, code, optional } = input;
  const join = `join(${quote(separator)})`;
  if (shape.kind === 'scalar') return code;
  if (shape.kind === 'list' && shape.item.kind === 'scalar') {
    const rest = `${shape.item.nullable ? 'filter(item => item != null).' : ''}${join}`;
    return shape.allowsSingle ? nullSafe(input, `[${code}].flat().${rest}`) : `${code}${optional ? '?' : ''}.${rest}`;
  }
  const fields = fieldsOf(input);
  if (fields.length === 0 || fields.some(([, field]) => field.shape.kind !== 'scalar'))
    throw new UnsupportedError('its schema is not that of a plain value, or of a list or an object of plain values');
  const items = fields.map(([name, field]) => {
    const item = exploded ? `${quote(`${name}=`)} + String(${field.code})` : `${quote(name)}, ${field.code}`;
    return field.optional ? `...(${field.code} == null ? [] : [${item}])` : item;
  });
  return nullSafe(input, `[${items.join(', ')}].${join}`);
}

function nullSafe({ code, optional }: InputValue, whenPresent: string): string {
  return optional ? `${code} == null ? null : ${whenPresent}` : whenPresent;
}
