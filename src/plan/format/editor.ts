import { isObject, type JsonObject } from '../../expr/value.ts';
import { FILE_FORMATS, type FileKind, FORMAT_DEFINITIONS } from './files.ts';

const KINDS_WITH_STEPS = ['skill', 'workflow', 'agent'];

/** A JSON Schema of each kind of file, for completion and hover text in editors. */
export function editorSchemas(): Record<FileKind, JsonObject> {
  const entries = Object.entries(FILE_FORMATS).map(([kind, format]) => {
    const schema = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      ...format,
      ...(kind === 'tenon' && { type: ['object', 'null'] }),
      ...(KINDS_WITH_STEPS.includes(kind) && { definitions: FORMAT_DEFINITIONS }),
    };
    return [kind, JSON.parse(JSON.stringify(schema, withFreeKeys))];
  });
  return Object.fromEntries(entries);
}

/** The compiler looks at each `x-` key for near misses. An editor just lets them be. */
function withFreeKeys(_key: string, value: unknown): unknown {
  return isObject(value) && value.additionalProperties === false
    ? { ...value, patternProperties: { '^x-': {} } }
    : value;
}
