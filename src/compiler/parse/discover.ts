// Finds the definition, test and evaluation files of a catalog and its packs.
import { folderOf, KINDS, type Kind, type Ref } from '../../plan/reference.ts';
import { capitalize } from '../../plan/wording.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { Reporter } from '../diagnostics/diagnostic.ts';
import type { Pack } from '../packs/pack.ts';
import { reportIfUnreadable, UNREADABLE } from './text.ts';

export interface DefinitionFile extends Ref {
  file: string;
}

export interface Discovery {
  definitions: DefinitionFile[];
  /** The NAME.test.yaml files. The kind and name of each are those of the definition that it tests. */
  tests: DefinitionFile[];
  /** The NAME.eval.yaml files, in the same way. */
  evaluations: DefinitionFile[];
  /** The kinds whose folders could not be listed. A reference to one of these kinds cannot be checked. */
  unlisted: Set<Kind>;
}

const YAML_FILE = /([^/]*?)(?:\.(test|eval))?\.ya?ml$/i;
const LIST_BY_SUFFIX = { '': 'definitions', test: 'tests', eval: 'evaluations' } as const;
/** Matches file endings that are probably typos for `.yaml`, but not those of backups or data files. */
const WRONG_ENDING = /\.(ya?ml\.txt|ya?ml\s+|yam|yal|ymal|yalm|yaml[a-z]|json)$|\/[^./]+$/i;
/** Matches a top-level key that only a definition is likely to have. */
const DEFINITION_KEY = /^\uFEFF?(handler|command|http|mcp|steps):|^\{?\s{0,4}"(handler|command|http|mcp|steps)":/m;

/**
 * Finds definitions by their folder and file ending, and warns about files that look like one but are misnamed or
 * misplaced.
 */
export function discoverFiles(tree: SourceTree, report: Reporter, packs: Pack[] = []): Discovery {
  const areAllPacksFound = packs.every(({ isFound }) => isFound);
  const found: Discovery = {
    definitions: [],
    tests: [],
    evaluations: [],
    unlisted: new Set(areAllPacksFound ? [] : KINDS),
  };
  // Packs come first, so that a duplicate name is reported in a file that the user can edit. A pack's tests and
  // evaluations are not included.
  for (const { root, isFound } of packs)
    if (isFound) search(tree, `${root}/`, { ...found, tests: [], evaluations: [] }, report);
  search(tree, '', found, report);
  return found;
}

function search(tree: SourceTree, prefix: string, found: Discovery, report: Reporter): void {
  const list = (folder: string): string[] | undefined => {
    const files = reportIfUnreadable(() => tree.list(prefix + folder), report);
    // Hidden files are skipped, because editors and operating systems leave them beside the real ones.
    return files === UNREADABLE ? undefined : files.filter((file) => !file.includes('/.', prefix.length));
  };
  const reportMisplacedFile = (file: string, reason: string, hint: string): void => {
    const bytes = reportIfUnreadable(() => tree.read(file), report);
    if (bytes === UNREADABLE || !DEFINITION_KEY.test(bytes?.toString('utf8', 0, 65_536) ?? '')) return;
    const message = `This looks like a definition, but is not read as one: ${reason}.`;
    report({ code: 'stray-file', severity: 'warning', at: { file, line: 1, column: 1 }, message, hint });
  };

  for (const kind of KINDS) {
    const folder = folderOf(kind);
    const files = list(folder);
    if (!files) found.unlisted.add(kind);
    for (const file of files ?? []) {
      const [, stem, suffix = ''] = YAML_FILE.exec(file.slice(file.lastIndexOf('/') + 1)) ?? [];
      const kindOfFile = LIST_BY_SUFFIX[suffix.toLowerCase() as keyof typeof LIST_BY_SUFFIX];
      // The name is normalized, because macOS and Linux encode an accented letter in a file's name differently.
      if (stem !== undefined) found[kindOfFile].push({ kind, name: stem.normalize('NFC'), file });
      else if (WRONG_ENDING.test(file))
        reportMisplacedFile(file, 'its ending is not .yaml or .yml', 'Rename it to end in .yaml.');
    }
    for (const misspelt of misspeltFolders(kind)) {
      for (const file of list(misspelt)?.filter((path) => YAML_FILE.test(path)) ?? []) {
        reportMisplacedFile(file, `it is in ${misspelt}/`, `Move it to ${folder}/.`);
      }
    }
  }
}

function misspeltFolders(kind: Kind): string[] {
  const capital = capitalize(kind);
  return [kind, capital, `${capital}s`, folderOf(kind).toUpperCase()];
}
