import { expressionsOfServer } from '../../plan/settings.ts';
import { STRING } from '../../types/index.ts';
import type { Catalog } from './context.ts';
import { settingChecker, TEXTS } from './outside.ts';

export function checkServers(catalog: Catalog): void {
  for (const server of Object.values(catalog.plan.settings.servers)) {
    const check = settingChecker(catalog, expressionsOfServer(server), server.secrets);
    for (const word of server.command ?? []) if (!('file' in word)) check('command', word, STRING);
    check('env', server.env, TEXTS);
    check('url', server.url, STRING);
    check('headers', server.headers, TEXTS);
  }
}
