import { Stopped } from './exits.ts';

/** `gently` lets calls in flight finish, so that their effects are known and can be undone. `now` aborts them too. */
export type StopMode = 'gently' | 'now';

export interface Stoppable {
  stop(urgency: StopMode): void;
}

/** A part of a run that can be stopped as a whole: it holds the open requests and the zones inside it. */
export class CancelScope implements Stoppable {
  readonly members = new Set<Stoppable>();
  stopped = false;
  readonly #parent: CancelScope | undefined;

  constructor(parent?: CancelScope) {
    parent?.throwIfStopped();
    this.#parent = parent;
    parent?.members.add(this);
  }

  stop(urgency: StopMode): void {
    this.stopped = true;
    for (const member of this.members) member.stop(urgency);
  }

  throwIfStopped(): void {
    if (this.stopped) throw new Stopped();
  }

  close(): void {
    this.#parent?.members.delete(this);
  }
}
