import { isObject, type Json } from '../../expr/value.ts';
import { addToGroup } from '../../plan/collections.ts';
import type { ValuePath } from '../../plan/mask.ts';

/** A shorter text turns up in other texts by chance. */
const MIN_TEXT_LENGTH = 4;

/** The sensitive texts of a run, to find them again where no schema marks them: in a comment, a key or a reply. */
export class SensitiveTexts {
  readonly texts = new Set<string>();
  readonly #byStart = new Map<string, string[]>();

  add(value: Json): void {
    if (typeof value === 'object') for (const part of Object.values(value ?? [])) this.add(part);
    const isTelling =
      typeof value === 'string' || (typeof value === 'number' && String(value).length > MIN_TEXT_LENGTH);
    const text = String(value);
    if (!isTelling || this.texts.has(text)) return;
    this.texts.add(text);
    const start = text.slice(0, MIN_TEXT_LENGTH);
    if (text.length >= MIN_TEXT_LENGTH) addToGroup(this.#byStart, start, text);
  }

  isIn(text: string): boolean {
    for (let at = 0; at + MIN_TEXT_LENGTH <= text.length; at++) {
      if (this.#byStart.get(text.slice(at, at + MIN_TEXT_LENGTH))?.some((secret) => text.startsWith(secret, at)))
        return true;
    }
    return false;
  }

  /** The places in a value that hold one. An object with one for a key counts as a whole. */
  pathsIn(value: Json, path: ValuePath = []): ValuePath[] {
    if (Array.isArray(value)) return value.flatMap((item, index) => this.pathsIn(item, [...path, index]));
    if (!isObject(value)) return value !== null && typeof value !== 'boolean' && this.isIn(String(value)) ? [path] : [];
    if (Object.keys(value).some((key) => this.texts.has(key))) return [path];
    return Object.entries(value).flatMap(([key, part]) => this.pathsIn(part, [...path, key]));
  }
}
