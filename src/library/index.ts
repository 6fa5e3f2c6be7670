// The package's entry point. Each function is typed by its published declaration in api.ts, and loads the compiler only
// when it is called.
import type * as api from './api.ts';

export { UserError } from '../plan/user-error.ts';

export const validate: typeof api.validate = async (directory = '.', options = {}) =>
  (await (await import('./validate.ts')).validateCatalog(directory, options)).validation;

export const build: typeof api.build = async (directory = '.', options = {}) => {
  const { validation, release } = await (await import('./build.ts')).buildCatalog(directory, options);
  return release ? { ...validation, ...release, ok: true } : { ...validation, ok: false };
};

export const diff: typeof api.diff = async (directory = '.', options = {}) => {
  const { diffCatalog, toDiffResult } = await import('./diff.ts');
  return toDiffResult(await diffCatalog(directory, options));
};
