import type { Place } from '../diagnostics/finding.ts';

type Path = Place['path'];

/** The places in one file whose mistakes are already reported, so that what follows from them is not. */
export class ReportedPaths {
  readonly #exact = new Set<string>();
  readonly #around = new Set<string>();

  add(path: Path): void {
    this.#exact.add(path.join('\0'));
    for (let length = path.length; length >= 0; length--) this.#around.add(path.slice(0, length).join('\0'));
  }

  isAt(path: Path): boolean {
    return this.#exact.size > 0 && this.#exact.has(path.join('\0'));
  }

  /** Whether the value at `path`, or anything inside it, is damaged. */
  isWithin(path: Path): boolean {
    return this.#around.size > 0 && this.#around.has(path.join('\0'));
  }
}
