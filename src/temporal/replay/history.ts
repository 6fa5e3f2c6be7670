// Gives a run's interpreter the earlier entries of its conversation. The interpreter reads them synchronously, and how
// far it reads is not known beforehand. So a replay that needs a page that is not in memory is given up, and is begun
// again once the page has been loaded.
import type { ConversationEntry } from '../../engine/chat/conversation.ts';
import type { ConversationPages } from '../cluster/conversation-pages.ts';
import { jsonByteLength } from '../payload.ts';
import type { ConversationPage, ConversationPosition } from '../protocol.ts';

/** No further page is read past this size, so that a request to a model fits in a payload. Replays depend on it. */
const MAX_HISTORY_BYTES = 1_000_000;
const MIN_PAGES_LOADED = 2;

/** The replay is of no further use. Call `loadMore`, and begin another with the same `RunHistory`. */
export class PageNotLoaded extends Error {}

export class RunHistory {
  /** Where the conversation stood before the run's message. It comes from the journal. */
  position: ConversationPosition | undefined;
  readonly #store: ConversationPages;
  /** The pages that the run has read, by number. They are held here, since the store's cache may drop them. */
  readonly #pages = new Map<number, ConversationPage>();
  #missing: number | undefined;

  constructor(store: ConversationPages) {
    this.#store = store;
  }

  *newestFirst(): Generator<ConversationEntry> {
    if (!this.position) return;
    const { generation, pages, tail } = this.position;
    yield* tail.entries.toReversed();
    for (let number = pages - 1, bytes = 0; number >= 0 && bytes < MAX_HISTORY_BYTES; number--) {
      const page = this.#pages.get(number) ?? this.#store.cached(generation, number);
      // An error thrown here would be taken for a failure of the step.
      if (!page) {
        this.#missing = number;
        return;
      }
      this.#pages.set(number, page);
      yield* page.entries.toReversed();
      bytes += jsonByteLength(page);
    }
  }

  throwIfIncomplete(): void {
    if (this.#missing !== undefined) throw new PageNotLoaded();
  }

  /** Loads as many pages again as have been read, so that few replays are given up. */
  async loadMore(): Promise<void> {
    const [newest, { generation }] = [this.#missing as number, this.position as ConversationPosition];
    const length = Math.min(newest + 1, Math.max(MIN_PAGES_LOADED, this.#pages.size));
    const load = async (number: number): Promise<unknown> =>
      this.#pages.set(number, await this.#store.get(generation, number));
    await Promise.all(Array.from({ length }, (_, back) => load(newest - back)));
    this.#missing = undefined;
  }
}
