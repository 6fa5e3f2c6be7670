import { MAX_DEPTH, showJsonLocation } from '../../../expr/json.ts';
import { CallError, checkSize, sizeLimitError } from '../../calls/failure.ts';

/** Serialises a handler's output. It throws for values such as NaN or a Map, which `JSON.stringify` would silently change. */
export function toJsonText(root: unknown, maxBytes: number, what = 'The value'): string {
  const path: (string | number)[] = [];
  const parents: object[] = [];
  // The size is counted while copying, since a small value that repeats its parts can be huge as text.
  let bytesLeft = maxBytes;

  const refuse = (found: string): never => {
    throw new CallError('invalid_output', `${what} is not JSON: found ${found} at ${showJsonLocation(path)}.`);
  };

  function copy(value: unknown): unknown {
    bytesLeft -= typeof value === 'string' ? value.length + 2 : 1;
    if (bytesLeft < 0) throw sizeLimitError(what, maxBytes);
    switch (typeof value) {
      case 'string':
      case 'boolean':
        return value;
      case 'number':
        return Number.isFinite(value) ? value : refuse(String(value));
      case 'bigint':
        return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
      case 'object':
        return value === null ? null : copyObject(value);
      default:
        return refuse(value === undefined ? 'undefined' : `a ${typeof value}`);
    }
  }

  function copyObject(value: object): unknown {
    if (parents.length >= MAX_DEPTH) refuseDepth();
    if (value instanceof Date && Number.isNaN(value.getTime())) refuse('an invalid Date');
    parents.push(value);
    const result = Array.isArray(value) ? copyItems(value) : copyFields(value);
    parents.pop();
    return result;
  }

  function refuseDepth(): never {
    const repeated = parents.findIndex((parent, index) => parents.indexOf(parent) < index);
    if (repeated < 0) throw new CallError('limit', `${what} is nested more than ${MAX_DEPTH} levels deep.`);
    path.length = Math.min(path.length, repeated);
    return refuse('a circular reference');
  }

  function copyAt(key: string | number, value: unknown): unknown {
    path.push(key);
    const result = copy(value);
    path.pop();
    return result;
  }

  function copyItems(items: unknown[]): unknown[] {
    const result: unknown[] = [];
    for (let index = 0; index < items.length; index++) result.push(copyAt(index, items[index]));
    return result;
  }

  function copyFields(value: object): unknown {
    if (ArrayBuffer.isView(value)) refuse('bytes (write them as base64 text)');
    if ('toJSON' in value && typeof value.toJSON === 'function') return copy(value.toJSON());
    const tag = Object.prototype.toString.call(value);
    if (tag !== '[object Object]') refuse(`a value of type ${tag.slice('[object '.length, -1)}`);
    const result: Record<string, unknown> = {};
    for (const key of Object.keys(value)) {
      const field = (value as Record<string, unknown>)[key];
      if (field === undefined) continue;
      bytesLeft -= key.length;
      if (key === '__proto__') Object.defineProperty(result, key, { value: copyAt(key, field), enumerable: true });
      else result[key] = copyAt(key, field);
    }
    return result;
  }

  return checkSize(what, JSON.stringify(copy(root)), maxBytes);
}
