import { LRUCache } from 'lru-cache';
import { Refusal } from '../../runtime/core/refusal.ts';
import { jsonByteLength } from '../payload.ts';
import type { ConversationPage } from '../protocol.ts';
import type { BlobStore } from './blob-store.ts';

const CACHE_BYTES = 32_000_000;

export const pageNameOf = (generation: string, number: number): string => `page/${generation}/${number}`;

/** The older entries of conversations, in numbered blobs. A page never changes, so the latest used stay in memory. */
export class ConversationPages {
  readonly #blobs: BlobStore;
  readonly #cache = new LRUCache<string, ConversationPage>({ maxSize: CACHE_BYTES, sizeCalculation: jsonByteLength });

  constructor(blobs: BlobStore) {
    this.#blobs = blobs;
  }

  async put(generation: string, number: number, page: ConversationPage): Promise<void> {
    await this.#blobs.put(pageNameOf(generation, number), () => page);
    this.#cache.set(pageNameOf(generation, number), page);
  }

  cached(generation: string, number: number): ConversationPage | undefined {
    return this.#cache.get(pageNameOf(generation, number));
  }

  async get(generation: string, number: number): Promise<ConversationPage> {
    const name = pageNameOf(generation, number);
    const page = this.#cache.get(name) ?? (await this.#blobs.get<ConversationPage>(name));
    if (!page) throw new Refusal('unknown', 'The conversation has been deleted.');
    if (!this.#cache.has(name)) this.#cache.set(name, page);
    return page;
  }
}
