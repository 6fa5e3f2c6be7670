import { hash } from 'node:crypto';
import type { Json } from '../../expr/value.ts';
import type { ParseCache } from '../parse/reader.ts';
import type { CacheStore } from './store.ts';

const ENTRY = 'values';

/** Parsed files by the hash of their text, one a line. Only those that the catalog still has are kept. */
export class StoredParseCache implements ParseCache {
  readonly #stored = new Map<string, string>();
  readonly #used = new Map<string, string>();
  #hasNew = false;

  constructor(private readonly store?: CacheStore) {
    for (const line of store?.read(ENTRY)?.split('\n') ?? []) {
      const space = line.indexOf(' ');
      this.#stored.set(line.slice(0, space), line.slice(space + 1));
    }
  }

  get(text: string): Json | undefined {
    const key = hash('sha256', text, 'base64');
    const json = this.#stored.get(key) ?? this.#used.get(key);
    if (json === undefined) return undefined;
    this.#used.set(key, json);
    return JSON.parse(json);
  }

  set(text: string, value: Json): void {
    this.#used.set(hash('sha256', text, 'base64'), JSON.stringify(value));
    this.#hasNew = true;
  }

  save(): void {
    if (this.#hasNew) this.store?.write(ENTRY, Array.from(this.#used, ([key, json]) => `${key} ${json}`).join('\n'));
  }
}
