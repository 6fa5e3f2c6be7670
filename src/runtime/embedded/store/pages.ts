import { closeSync, fdatasyncSync, fstatSync, openSync, readSync, writeSync } from 'node:fs';

/** The length of a b-tree page's header, by the page's first byte. See https://www.sqlite.org/fileformat2.html. */
const HEADER_BYTES: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };
/**
 * Other pages begin with a page number. With this many pages, its first byte could be mistaken for that of a b-tree
 * page.
 */
const MAX_PAGES = 2 ** 25;
const LOCK_BYTE = 2 ** 30;
const PAGES_PER_READ = 256;

/**
 * Direct access to the pages of the store's file, to clear residue. SQLite zeroes a row that it deletes, but when it
 * moves rows between pages it leaves their old bytes in the unallocated space between a page's cell pointers and its
 * cells. It never reads that space, and has no statement that clears it short of rewriting the whole file.
 */
export class PageFile {
  readonly #file: number;
  readonly #size: number;
  readonly #zeros: Buffer;

  constructor(path: string, pageSize: number) {
    this.#file = openSync(path, 'r+');
    this.#size = pageSize;
    this.#zeros = Buffer.alloc(pageSize);
  }

  get canIdentifyPages(): boolean {
    return fstatSync(this.#file).size / this.#size < MAX_PAGES;
  }

  /** Yields the numbers of the pages that have residue. This needs no lock, since `clear` checks each page again. */
  *withResidue(): Generator<number> {
    const size = this.#size;
    const buffer = Buffer.alloc(PAGES_PER_READ * size);
    for (let first = 1; ; first += PAGES_PER_READ) {
      const count = Math.floor(readSync(this.#file, buffer, 0, buffer.length, (first - 1) * size) / size);
      for (let index = 0; index < count; index++) {
        if (this.#residueIn(buffer.subarray(index * size, (index + 1) * size), first + index)) yield first + index;
      }
      if (count < PAGES_PER_READ) return;
    }
  }

  /**
   * Call this only while nothing else can write to the file: inside a transaction that began on an empty write-ahead
   * log.
   */
  clear(number: number): void {
    const page = Buffer.alloc(this.#size);
    const start = (number - 1) * this.#size;
    const isWhole = readSync(this.#file, page, 0, page.length, start) === page.length;
    const residue = isWhole && this.#residueIn(page, number);
    if (residue) writeSync(this.#file, this.#zeros, 0, residue.to - residue.from, start + residue.from);
  }

  sync(): void {
    fdatasyncSync(this.#file);
  }

  /**
   * Call this only after the connection is closed. Closing any descriptor of the file releases this process's locks on
   * it.
   */
  close(): void {
    closeSync(this.#file);
  }

  /**
   * The first page, which holds only the table definitions, is skipped because it does not begin with a b-tree header.
   */
  #residueIn(page: Buffer, number: number): { from: number; to: number } | undefined {
    const header = HEADER_BYTES[page[0] as number];
    if (header === undefined || this.#isPointerMap(number)) return undefined;
    const from = header + 2 * page.readUInt16BE(3);
    const to = page.readUInt16BE(5) || 65_536;
    if (from >= to || to > page.length) return undefined;
    return page.compare(this.#zeros, from, to, from, to) === 0 ? undefined : { from, to };
  }

  /** `auto_vacuum` keeps pointer-map pages at fixed positions. Their first byte can look like that of a b-tree page. */
  #isPointerMap(number: number): boolean {
    const interval = Math.floor(this.#size / 5) + 1;
    const place = number - ((number - 2) % interval);
    return number === (place === LOCK_BYTE / this.#size + 1 ? place + 1 : place);
  }
}
