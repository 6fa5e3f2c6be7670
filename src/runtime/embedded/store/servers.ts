import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { lockFile, sweepLockFiles } from './file-lock.ts';
import { SERVERS_FOLDER } from './folder.ts';

/**
 * The processes that serve a state folder. While one lives, the others take up no run: it is the server that has the
 * secrets, and that stays. Call `enter` and `mayTakeUp` inside a transaction.
 */
export class ServerRegistry {
  readonly #folder: string;
  #unlock: (() => void) | undefined;

  constructor(state: string) {
    this.#folder = join(state, SERVERS_FOLDER);
  }

  enter(): void {
    sweepLockFiles(this.#folder);
    this.#unlock = lockFile(join(this.#folder, randomUUID()));
  }

  leave(): void {
    this.#unlock?.();
    this.#unlock = undefined;
  }

  mayTakeUp(): boolean {
    return this.#unlock !== undefined || sweepLockFiles(this.#folder).length === 0;
  }
}
