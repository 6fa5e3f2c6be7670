import { expressionsOfServer } from '../../plan/settings.ts';
import { STRING } from '../../types/index.ts';
import type { CatalogContext } from './context.ts';
import { STRING_MAP, settingChecker } from './settings.ts';

export function checkServers(catalog: CatalogContext): void {
  for (const server of Object.values(catalog.plan.settings.servers)) {
    const check = settingChecker(catalog, expressionsOfServer(server), server.secrets);
    for (const word of server.command ?? []) if (!('file' in word)) check('command', word, STRING);
    check('env', server.env, STRING_MAP);
    check('url', server.url, STRING);
    check('headers', server.headers, STRING_MAP);
  }
}
