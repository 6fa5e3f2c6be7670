import { readFileSync } from 'node:fs';
import { UserError } from '../../plan/user-error.ts';
import type { FileChange } from '../../source/changes.ts';

/** From lib/. The package ships the very file that gates its own repository. */
const SOURCE = new URL('../.github/workflows/tenon.yml', import.meta.url);

/** The GitHub workflow for the catalog in this folder of a repository. Both paths are from the repository's root. */
export function githubWorkflow(folder: string): FileChange {
  const text = readFileSync(SOURCE, 'utf8');
  if (folder === '.') return { path: '.github/workflows/tenon.yml', after: text };
  if (folder.includes('${{')) throw new UserError(`GitHub would read ${folder} as an expression. Choose another name.`);
  // A repository may hold several catalogs, and a branch rule tells their gates apart by name.
  const after = text
    .replace(/^name: .*/m, () => `name: ${JSON.stringify(`Tenon ${folder}`)}`)
    .replace(/(?<=^ {2}CATALOG: ).*/m, () => JSON.stringify(folder));
  return { path: `.github/workflows/tenon-${folder.replace(/[^\p{L}\p{N}_]+/gu, '-')}.yml`, after };
}
