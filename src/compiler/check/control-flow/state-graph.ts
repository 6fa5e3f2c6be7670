import { addToGroup } from '../../../plan/collections.ts';
import type { Step } from '../../../plan/step.ts';

/** A state's node in the dominator tree. State A dominates state B if every path to B passes through A. */
interface Vertex {
  /** The state's position in `order`. */
  rank: number;
  dominator?: Vertex;
  /** The state and those that it dominates are numbered from `first` to `first + size - 1`. */
  first: number;
  size: number;
}

/** The transitions of a `states` step, analyzed to tell which states must have run before another one. */
export class StateGraph {
  /** The reachable states in reverse postorder: each comes before its successors, except along a cycle. */
  readonly order: Step[];
  readonly #sources = new Map<Step, Step[]>();
  readonly #vertices = new Map<Step, Vertex>();
  /** The last state that every path to an end passes through. */
  readonly #exit: Vertex | undefined;

  constructor(states: Step[]) {
    this.order = this.#walk(states).reverse();
    for (const [rank, state] of this.order.entries()) this.#vertices.set(state, { rank, first: 0, size: 1 });
    this.#findDominators();
    const vertices = [...this.#vertices.values()];
    for (const vertex of vertices.toReversed()) {
      if (!vertex.dominator) continue;
      vertex.first = vertex.dominator.size;
      vertex.dominator.size += vertex.size;
    }
    for (const vertex of vertices) vertex.first += vertex.dominator?.first ?? 0;
    const ends = this.order.filter((state) => !state.next).flatMap((state) => this.#vertices.get(state) ?? []);
    this.#exit = ends.length > 0 ? ends.reduce(commonDominator) : undefined;
  }

  /** Returns the states that lead to `state`, once for each transition. */
  sourcesOf(state: Step): Step[] {
    return this.#sources.get(state) ?? [];
  }

  /** Whether every path to `state` passes through `earlier`. Without `state`, it asks about the paths to an end. */
  passesThrough(earlier: Step, state?: Step): boolean {
    const above = this.#vertices.get(earlier);
    const below = state ? this.#vertices.get(state) : this.#exit;
    if (!above || !below) return true;
    return earlier !== state && below.first >= above.first && below.first < above.first + above.size;
  }

  /** Lists the states in postorder. It does not recurse, since a machine may be one very long chain. */
  #walk(states: Step[]): Step[] {
    const byId = new Map(states.map((state) => [state.id, state]));
    const finished: Step[] = [];
    const seen = new Set(states.slice(0, 1));
    const stack = [...seen].map((state) => ({ state, transitionsSeen: 0 }));
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const transition = top.state.next?.[top.transitionsSeen++];
      const to = transition && byId.get(transition.to);
      if (to) addToGroup(this.#sources, to, top.state);
      if (to && !seen.has(to)) stack.push({ state: to, transitionsSeen: 0 });
      if (to) seen.add(to);
      if (transition) continue;
      finished.push(top.state);
      stack.pop();
    }
    return finished;
  }

  /** Uses the iterative dominator algorithm of Cooper, Harvey and Kennedy. */
  #findDominators(): void {
    for (let changed = true; changed; ) {
      changed = false;
      for (const [state, vertex] of [...this.#vertices].slice(1)) {
        const dominator = this.sourcesOf(state)
          .flatMap((source) => this.#vertices.get(source) ?? [])
          .filter((source) => source.rank === 0 || source.dominator)
          .sort((a, b) => b.rank - a.rank)
          .reduce(commonDominator);
        changed ||= dominator !== vertex.dominator;
        vertex.dominator = dominator;
      }
    }
  }
}

function commonDominator(one: Vertex, other: Vertex): Vertex {
  let [a, b] = [one, other];
  while (a !== b) {
    if (a.rank > b.rank) a = a.dominator as Vertex;
    else b = b.dominator as Vertex;
  }
  return a;
}
