import type { RunEvent } from '../../engine/run-event.ts';
import { type SimulationTrace, statusOf } from '../trace.ts';

/** What became of each attempt of each step, whatever the values and the order. */
export class RunRoute {
  readonly #events = new Map<string, string>();

  constructor(run: Pick<SimulationTrace, 'notes' | 'ending'>) {
    for (const note of run.notes) {
      const event = routeEntryOf(note);
      if (event) this.#events.set(note.site.path, `${this.#events.get(note.site.path) ?? ''} ${event}`);
    }
    this.#events.set('', statusOf(run));
  }

  /** The path of the first step that one takes and the other does not; empty if only their ends differ. */
  partsFrom(other: RunRoute): string | undefined {
    const paths = [...new Set([...this.#events.keys(), ...other.#events.keys()])];
    const differing = paths.filter((path) => this.#events.get(path) !== other.#events.get(path));
    const began = (route: RunRoute, path: string): boolean => route.#events.get(path)?.startsWith(' started') ?? false;
    return differing.find((path) => began(this, path) !== began(other, path)) ?? differing[0];
  }
}

function routeEntryOf(note: RunEvent): string | undefined {
  if (note.type === 'failed' || note.type === 'faulted') return `${note.type}:${note.error.code}`;
  return ['started', 'skipped', 'completed', 'stopped', 'unfit'].includes(note.type) ? note.type : undefined;
}
