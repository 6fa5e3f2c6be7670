import { resolve } from 'node:path';
import { loadSqlite } from '../core/sqlite.ts';
import { stateFolderError } from './store/folder.ts';
import { Store } from './store/store.ts';

export type TokenStore = Pick<Store, 'tokens' | 'transaction' | 'sync' | 'close'>;

/** The tokens of a state folder, which is made if it is not there. They stay there whatever keeps the runs. */
export function openTokens(state: string, addon: () => string): TokenStore {
  loadSqlite(addon);
  let store: Store | undefined;
  try {
    store = new Store(resolve(state));
    store.prepare();
    return store;
  } catch (error) {
    store?.close();
    throw stateFolderError(state, error);
  }
}
