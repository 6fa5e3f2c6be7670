// Converts an operation's request body, JSON or a form, to a tool's input field and request.
import { quote } from '../../expr/show.ts';
import { isObject, type JsonObject } from '../../expr/value.ts';
import { childOf } from '../../schema/pointer.ts';
import { UnsupportedError } from '../omission.ts';
import { addPart, isJson, type MediaType, mediaTypesOf, type RequestParts, withDescription } from './request.ts';
import { shapeOf } from './shape.ts';
import {
  asJsonText,
  embed,
  fieldOf,
  fieldsOf,
  type InputValue,
  type Pair,
  pairsOf,
  spreadOf,
  textOrJson,
} from './styles.ts';

const FORM = 'application/x-www-form-urlencoded';

/**
 * Adds the body as the input field `body`. If it cannot be sent, a write is unsupported even when the body is optional,
 * since the write would then do something else.
 */
export function addBody(request: RequestParts, body: JsonObject, method: string): void {
  const media = mediaTypesOf(body.content);
  const required = body.required === true;
  const takesNone = method === 'GET' || method === 'HEAD';
  if (media.length === 0) return;
  addPart(request, 'its body', required || !takesNone, () => {
    if (takesNone) throw new UnsupportedError(`a ${method} request has none`);
    const mediaType = media.find(isJson) ?? media.find(({ type }) => type === FORM);
    if (!mediaType || childOf(mediaType.schema, 'format') === 'binary')
      throw new UnsupportedError(`that is ${media.map(({ type }) => type).join(' or ')}, not JSON or a plain form`);
    if (mediaType.type === FORM) addForm(request, mediaType, required);
    else {
      request.json = embed('input.body');
      if (mediaType.type !== 'application/json' && !mediaType.type.includes('*'))
        request.headers.push({ name: 'Content-Type', code: quote(mediaType.type) });
    }
    request.fields.set('body', {
      schema: withDescription(request.convert(mediaType.schema, 'request'), body),
      required,
    });
  });
}

function addForm(request: RequestParts, { schema, encoding }: MediaType, required: boolean): void {
  const shape = shapeOf(request.document, schema);
  if (shape.kind !== 'object') throw new UnsupportedError('the schema of its form is not that of one object');
  const body = fieldOf({ code: 'input', optional: false }, 'body', shape, required);
  if (shape.rest && (shape.fields.size === 0 || shape.rest.kind !== 'untyped')) {
    request.form.push(...spreadOf(body, '', '', {}));
    return;
  }
  for (const [name, field] of fieldsOf(body)) {
    const rule = childOf(encoding, name);
    addPart(request, `the form field ${name}`, shape.fields.get(name)?.required === true, () => {
      request.form.push(...formPairs(name, field, isObject(rule) ? rule : {}));
    });
  }
}

/** Without a style, a scalar is sent as it is, and any other value as JSON. */
function formPairs(name: string, field: InputValue, rule: JsonObject): Pair[] {
  const { shape, code, optional } = field;
  if (rule.style !== undefined || rule.explode !== undefined) return pairsOf(name, field, rule);
  if (mediaTypesOf({ [String(rule.contentType)]: {} }).some(isJson) || shape.kind === 'object')
    return [{ name, code: asJsonText(field) }];
  if (shape.kind === 'scalar' || (shape.kind === 'list' && shape.item.kind === 'scalar')) return [{ name, code }];
  if (shape.kind !== 'list' || shape.allowsSingle) return [{ name, code: textOrJson(code) }];
  const item = shape.item.kind === 'object' ? 'JSON.stringify(item)' : textOrJson('item');
  return [{ name, code: `${code}${optional ? '?' : ''}.map(item => ${item})` }];
}
