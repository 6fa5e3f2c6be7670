// The last stage of every import: turns the imported definitions into changes to the catalog's files.
import { posix } from 'node:path';
import { stringify } from 'yaml';
import { discoverFiles } from '../compiler/index.ts';
import { caseFoldName, folderOf, NAME_PATTERN, type Ref, refKey } from '../plan/reference.ts';
import { suggest } from '../plan/suggest.ts';
import { UserError } from '../plan/user-error.ts';
import { changeToContent, type FileChange } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { safeName } from './names.ts';

/** One definition to write. A name that comes from the source must have been passed through `safeName`. */
export interface ImportedDefinition extends Ref {
  /** A subfolder of its kind's folder. A definition that already exists stays where it is. */
  group?: string;
  /** The file's keys, in order. Those without a value are left out. */
  content: object;
  /** The text of additional files, by their paths from the definition's folder. They must be inside that folder. */
  files?: Record<string, string>;
}

export interface ImportOptions {
  /** Whether files that differ are replaced. */
  force?: boolean;
  /** The files that several definitions share, by their paths from the catalog's root. */
  shared?: Record<string, string | Buffer>;
  /** Adjusts each definition's file before it is written. */
  finish?(change: FileChange): FileChange;
}

const keyOf = (ref: Ref): string => caseFoldName(refKey(ref));

/** Returns a function that gives the file that a definition would be written to. */
export function definitionFileResolver(tree: SourceTree): (imported: Omit<ImportedDefinition, 'content'>) => string {
  const existing = new Map(discoverFiles(tree, () => {}).definitions.map((one) => [keyOf(one), one]));
  return ({ kind, name, group }) => {
    if (!NAME_PATTERN.test(name)) refuse(`${JSON.stringify(name)} cannot be a name. Use letters, digits, _ and -`);
    const current = existing.get(keyOf({ kind, name }));
    if (current && current.name !== name)
      refuse(`the ${kind} ${name} differs from ${current.file} only in letter case`);
    return current?.file ?? posix.join(folderOf(kind), group ? safeName(group) : '', `${name}.yaml`);
  };
}

/** The changes that write the definitions. Without `force`, it throws if any of them would replace a file. */
export function importChanges(tree: SourceTree, imports: ImportedDefinition[], options: ImportOptions): FileChange[] {
  const { force, finish, shared = {} } = options;
  const fileOf = definitionFileResolver(tree);
  const seen = new Set<string>();
  const texts = new Map(Object.entries(shared));
  for (const imported of imports) {
    const { kind, name, content, files = {} } = imported;
    const path = fileOf(imported);
    if (seen.has(keyOf(imported))) refuse(`two ${kind}s would be named ${name}`);
    seen.add(keyOf(imported));
    const change = { path, after: definitionText(content) };
    const own = Object.entries(files).map(([file, text]) => [pathNextTo(path, file), text] as const);
    for (const [file, text] of [[path, (finish?.(change) ?? change).after] as const, ...own]) {
      if ((texts.get(file) ?? text) !== text) refuse(`two different files would be written to ${file}`);
      texts.set(file, text);
    }
  }
  const changes = [...texts].flatMap(([path, text]) => changeToContent(tree, path, text));
  const replaced = changes.filter(({ before }) => before !== undefined).map(({ path }) => `\n  ${path}`);
  if (force || replaced.length === 0) return changes;
  const advice = 'With --force they are replaced; add --dry-run to see how.';
  throw new UserError(`Nothing was written, because these files are there and differ:${replaced.join('')}\n${advice}`);
}

/** Filters a source's items by `--only`. It throws for a name that the source does not have. */
export function filterByOnly<T>(items: T[], only: string[] | undefined, namesOf: (one: T) => string[]): T[] {
  if (!only) return items;
  const known = items.flatMap(namesOf);
  for (const name of only.filter((one) => !known.includes(one))) {
    const near = suggest(name, known);
    refuse(
      `--only names ${JSON.stringify(name)}, which the source does not have${near ? ` (did you mean ${near}?)` : ''}`,
    );
  }
  return items.filter((one) => namesOf(one).some((name) => only.includes(name)));
}

export function definitionText(content: object | boolean): string {
  // Strings that a YAML 1.1 parser would misread are quoted too, including the key `<<`.
  return stringify(content, {
    compat: 'yaml-1.1',
    aliasDuplicateObjects: false,
    lineWidth: 120,
    blockQuote: 'literal',
    singleQuote: true,
  });
}

function pathNextTo(definition: string, file: string): string {
  const folder = posix.dirname(definition);
  const path = posix.join(folder, file);
  if (!path.startsWith(`${folder}/`) || /[\\:\0]/.test(file))
    refuse(`${JSON.stringify(file)} is no path in ${folder}/`);
  return path;
}

function refuse(cause: string): never {
  throw new UserError(`Nothing was written: ${cause}.`);
}
