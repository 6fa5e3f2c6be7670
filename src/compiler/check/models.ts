import { STRING } from '../../types/index.ts';
import type { CatalogContext } from './context.ts';
import { STRING_MAP, settingChecker } from './settings.ts';

export function checkModels(catalog: CatalogContext): void {
  for (const { model, url, apiKey, headers, secrets } of Object.values(catalog.plan.settings.models)) {
    const check = settingChecker(catalog, [model, url, apiKey, headers], secrets);
    for (const [key, expr] of Object.entries({ model, url, api_key: apiKey })) check(key, expr, STRING);
    check('headers', headers, STRING_MAP);
  }
}
