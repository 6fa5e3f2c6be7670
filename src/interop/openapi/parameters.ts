// Converts an operation's path, query and header parameters to a tool's input fields and request.
import { quote } from '../../expr/show.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import { UnsupportedError } from '../omission.ts';
import { itemsOf, textOf } from './document.ts';
import { addPart, isJson, mediaTypesOf, type RequestParts, withDescription } from './request.ts';
import type { Credential } from './security.ts';
import { type Shape, shapeOf } from './shape.ts';
import { asJsonText, fieldOf, headerOf, pairsOf, segmentOf } from './styles.ts';

export interface Parameter extends JsonObject {
  name: string;
  in: string;
}

const SCALAR: Shape = { kind: 'scalar', nullable: false };
/** OpenAPI says to ignore the first three as parameters, and the HTTP client sets the others. */
const RESERVED_HEADER = /^(accept|content-type|authorization|content-length|host)$/i;

/** Identifies a parameter by its location and name, such as `header x-api-key`. */
export function parameterKey({ in: where, name }: Pick<Parameter, 'in' | 'name'>): string {
  return `${where} ${where === 'header' ? name.toLowerCase() : name}`;
}

/** An operation's parameters override those of its path. One that is in the path but is not declared is a string. */
export function parametersOf({ document }: RequestParts, path: string, lists: (Json | undefined)[]): Parameter[] {
  const inPath = Array.from(path.matchAll(/\{([^{}]+)\}/g), ([, name = '']) => name);
  const declared = lists
    .flatMap((list) => itemsOf(list, 'parameters'))
    .map((one) => document.object(one, 'a parameter'));
  if (!declared.every((one) => textOf(one.name) && textOf(one.in)))
    throw new UnsupportedError('a parameter lacks `name` or `in`');
  const all = [
    ...inPath.map((name) => ({ name, in: 'path', schema: { type: 'string' } })),
    ...(declared as Parameter[]),
  ];
  return [...new Map(all.map((one) => [parameterKey(one), one])).values()].filter(
    (one) => one.in !== 'path' || inPath.includes(one.name),
  );
}

export function addParameters(
  request: RequestParts,
  parameters: Parameter[],
  sent: Credential[],
  credentialKeys: Set<string>,
): void {
  const fromInput = parameters.filter(
    (one) =>
      !(one.in === 'header' && RESERVED_HEADER.test(one.name)) &&
      !sent.some((key) => parameterKey(key) === parameterKey(one)),
  );
  for (const parameter of fromInput) {
    const required = parameter.in === 'path' || parameter.required === true;
    let key = parameter.name;
    while (request.fields.has(key) || key === 'body') key = `${parameter.in}_${key}`;
    addPart(request, `the ${parameter.in} parameter ${parameter.name}`, required, () =>
      addParameter(request, parameter, { key, required, sensitive: credentialKeys.has(parameterKey(parameter)) }),
    );
  }
}

interface InputField {
  key: string;
  required: boolean;
  sensitive: boolean;
}

function addParameter(request: RequestParts, parameter: Parameter, { key, required, sensitive }: InputField): void {
  const { name } = parameter;
  const [mediaType] = mediaTypesOf(parameter.content);
  const asJson = mediaType !== undefined && isJson(mediaType);
  let written = mediaType ? mediaType.schema : parameter.schema;
  let shape = shapeOf(request.document, written);
  // A schema that has no type, or that lets a path segment be null, is narrowed to scalars, which can be serialized.
  if (!asJson && (shape.kind === 'untyped' || (parameter.in === 'path' && shape.kind === 'scalar' && shape.nullable))) {
    [written, shape] = [{ type: ['string', 'number', 'boolean'], allOf: [written ?? {}] }, SCALAR];
  }
  if (sensitive && isObject(written)) written = { ...written, 'x-sensitive': true };
  const value = fieldOf({ code: 'input', optional: false }, key, shape, required);
  const input = asJson ? { ...value, code: asJsonText(value), shape: SCALAR } : value;
  const schema = withDescription(request.convert(written, 'request', name), parameter);

  if (parameter.in === 'query') request.query.push(...pairsOf(name, input, parameter));
  else if (parameter.in === 'header') request.headers.push({ name, code: headerOf(input, parameter) });
  else if (parameter.in === 'path' && !input.optional) request.segments.set(name, segmentOf(name, input, parameter));
  else if (parameter.in === 'path') throw new UnsupportedError('it may be null');
  else throw new UnsupportedError(`parameters in ${quote(parameter.in)} are not sent`);
  request.fields.set(key, { schema, required });
}
