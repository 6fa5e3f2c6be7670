// The schemas that a document refers to, each as a file of its own.
import { unescape as percentDecode } from 'node:querystring';
import { isObject, type Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { caseFoldName } from '../../plan/reference.ts';
import { childOf } from '../../schema/pointer.ts';
import { safeName, safeNames } from '../names.ts';
import { type Omission, unlessInexpressible } from '../omission.ts';
import type { Document } from './document.ts';
import { convertSchema } from './schema.ts';
import { type Side, sidedness } from './sides.ts';

export class SharedSchemas {
  readonly #names = new Map<Json, string>();
  readonly #taken = new Set<string>();
  readonly #wanted = new Map<string, { schema: Json; side: Side }>();
  readonly #isSided: (schema: Json) => boolean;

  constructor(private readonly document: Document) {
    this.#isSided = sidedness(document);
    const components = childOf(document.root.components, 'schemas');
    for (const [given, name] of safeNames(isObject(components) ? Object.keys(components) : [])) {
      this.#claim(childOf(components, given) as Json, name);
    }
  }

  /** The name of the file that holds the target of a reference. Requests get their own only where they differ. */
  fileOf(ref: string, side: Side): string {
    const schema = this.document.target(ref);
    const lastPart = (): string =>
      percentDecode(ref.replace(/#$/, '').replace(/^.*\//, '')).replace(/\.(ya?ml|json)$/i, '');
    const name = this.#names.get(schema) ?? this.#claim(schema, safeName(lastPart()));
    const file = `${name}${side === 'request' && this.#isSided(schema) ? '.request' : ''}.yaml`;
    if (!this.#wanted.has(file)) this.#wanted.set(file, { schema, side });
    return file;
  }

  /** These files, and all that they lead to. A schema that cannot be had allows anything. */
  files(used: Iterable<string>, omissions: Omission[]): Map<string, Schema> {
    const files = new Map<string, Schema>();
    const waiting = new Set(used);
    for (const file of waiting) {
      const { schema, side } = this.#wanted.get(file) as { schema: Json; side: Side };
      const omit = (reason: string): void => void omissions.push({ at: `schema ${this.#names.get(schema)}`, reason });
      const refer = (ref: string): string => {
        const next = this.fileOf(ref, side);
        waiting.add(next);
        return `./${next}`;
      };
      const convert = (): Schema =>
        convertSchema(schema, { document: this.document, side, refer, omit }, file.split('.')[0]);
      files.set(file, unlessInexpressible(convert, (reason) => omit(`all of its constraints, since ${reason}`)) ?? {});
    }
    return files;
  }

  #claim(schema: Json, wish: string): string {
    let name = wish;
    for (let count = 2; this.#taken.has(caseFoldName(name)); count++) name = `${wish}_${count}`;
    this.#taken.add(caseFoldName(name));
    this.#names.set(schema, name);
    return name;
  }
}
