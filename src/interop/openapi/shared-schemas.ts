// Writes each schema that a document refers to with `$ref` as a file of its own.
import { unescape as percentDecode } from 'node:querystring';
import { isObject, type Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { caseFoldName } from '../../plan/reference.ts';
import { childOf } from '../../schema/pointer.ts';
import { safeName, safeNames } from '../names.ts';
import { catchUnsupported, type Omission } from '../omission.ts';
import { type Direction, directionTest } from './direction.ts';
import type { OpenApiDocument } from './document.ts';
import { convertSchema } from './schema.ts';

export class SharedSchemas {
  readonly #names = new Map<Json, string>();
  readonly #taken = new Set<string>();
  readonly #requested = new Map<string, { schema: Json; direction: Direction }>();
  readonly #dependsOnDirection: (schema: Json) => boolean;

  constructor(private readonly document: OpenApiDocument) {
    this.#dependsOnDirection = directionTest(document);
    const components = childOf(document.root.components, 'schemas');
    for (const [given, name] of safeNames(isObject(components) ? Object.keys(components) : [])) {
      this.#assignName(childOf(components, given) as Json, name);
    }
  }

  /**
   * The name of the file for a reference's target. Requests get a separate file only if the schema differs for them.
   */
  fileOf(ref: string, direction: Direction): string {
    const schema = this.document.target(ref);
    const lastPart = (): string =>
      percentDecode(ref.replace(/#$/, '').replace(/^.*\//, '')).replace(/\.(ya?ml|json)$/i, '');
    const name = this.#names.get(schema) ?? this.#assignName(schema, safeName(lastPart()));
    const file = `${name}${direction === 'request' && this.#dependsOnDirection(schema) ? '.request' : ''}.yaml`;
    if (!this.#requested.has(file)) this.#requested.set(file, { schema, direction });
    return file;
  }

  /** Converts these files and all that they refer to. An unsupported schema becomes one that allows anything. */
  files(used: Iterable<string>, omissions: Omission[]): Map<string, Schema> {
    const files = new Map<string, Schema>();
    const queue = new Set(used);
    for (const file of queue) {
      const { schema, direction } = this.#requested.get(file) as { schema: Json; direction: Direction };
      const omit = (reason: string): void => void omissions.push({ at: `schema ${this.#names.get(schema)}`, reason });
      const refer = (ref: string): string => {
        const next = this.fileOf(ref, direction);
        queue.add(next);
        return `./${next}`;
      };
      const convert = (): Schema =>
        convertSchema(schema, { document: this.document, direction, refer, omit }, file.split('.')[0]);
      files.set(file, catchUnsupported(convert, (reason) => omit(`all of its constraints, since ${reason}`)) ?? {});
    }
    return files;
  }

  #assignName(schema: Json, preferred: string): string {
    let name = preferred;
    for (let count = 2; this.#taken.has(caseFoldName(name)); count++) name = `${preferred}_${count}`;
    this.#taken.add(caseFoldName(name));
    this.#names.set(schema, name);
    return name;
  }
}
