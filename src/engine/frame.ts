import type { Scope } from '../expr/evaluate.ts';
import type { Value } from '../expr/value.ts';

export type FrameBindings = Readonly<Record<string, Value>>;

/** What expressions can read at one point of a run. */
export class Frame implements Scope {
  readonly #names: FrameBindings;
  readonly #results: Map<string, Value>;
  readonly #parent: Frame | undefined;

  constructor(names: FrameBindings, parent?: Frame, results: Map<string, Value> = new Map()) {
    this.#names = names;
    this.#parent = parent;
    this.#results = results;
  }

  /** More names. Results recorded there stay readable here. */
  naming(names: FrameBindings): Frame {
    return new Frame(names, this, this.#results);
  }

  /** More names, and results of its own: an item, a round or an undo. */
  nested(names: FrameBindings): Frame {
    return new Frame(names, this);
  }

  name(name: string): Value {
    return Object.hasOwn(this.#names, name) ? this.#names[name] : this.#parent?.name(name);
  }

  step(id: string): Value {
    return this.#results.has(id) ? this.#results.get(id) : this.#parent?.step(id);
  }

  record(id: string, result: Value): void {
    this.#results.set(id, result);
  }
}
