// Writes the JSON Schemas of Tenon's YAML formats into a catalog, for editors that do not use the language server.
import { posix } from 'node:path';
import { jsonText } from '../expr/json.ts';
import { editorSchemas } from '../plan/format/files.ts';
import { folderOf, KINDS, type Kind } from '../plan/reference.ts';
import { changeToContent, type FileChange } from '../source/changes.ts';
import { SETTINGS_FILE } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';

const FOLDER = '.tenon-schemas';
const VSCODE_SETTINGS = '.vscode/settings.json';

/** The kinds of file that stand beside a definition, as NAME.test.yaml does. */
const COMPANION_KINDS = ['test', 'eval'];

const fileOf = (kind: string): string => `${FOLDER}/${kind}.json`;

export function hasSchemaFiles(tree: SourceTree): boolean {
  return tree.list(FOLDER).length > 0;
}

/** The changes that bring the catalog's JSON Schema of each kind of file up to date with this version of Tenon. */
export function updateSchemaFiles(tree: SourceTree): FileChange[] {
  return Object.entries(editorSchemas()).flatMap(([kind, schema]) =>
    changeToContent(tree, fileOf(kind), jsonText(schema)),
  );
}

/** Adds a first line to a new YAML file, which tells editors the file's schema. */
export function withSchemaLine(change: FileChange): FileChange {
  const { path, after } = change;
  const inFolder = (kind: Kind): boolean => path.startsWith(`${folderOf(kind)}/`) && path.endsWith('.yaml');
  const owner = path === SETTINGS_FILE ? 'tenon' : KINDS.find(inFolder);
  const kind = owner && (COMPANION_KINDS.find((one) => path.endsWith(`.${one}.yaml`)) ?? owner);
  if (!kind) return change;
  const schema = posix.relative(posix.dirname(path), fileOf(kind));
  return { path, after: `# yaml-language-server: $schema=${schema}\n${after}` };
}

/** VS Code settings that assign schemas to the files without that line. An existing settings file is left alone. */
export function vscodeSettings(tree: SourceTree): FileChange[] {
  if (tree.read(VSCODE_SETTINGS)) return [];
  const globs = KINDS.map((kind) => [
    `./${fileOf(kind)}`,
    [`/${folderOf(kind)}/**/*.{yaml,yml}`, ...COMPANION_KINDS.map((one) => `!**/*.${one}.{yaml,yml}`)],
  ]);
  const companions = COMPANION_KINDS.map((one) => [
    `./${fileOf(one)}`,
    KINDS.map((kind) => `/${folderOf(kind)}/**/*.${one}.{yaml,yml}`),
  ]);
  const schemas = Object.fromEntries([[`./${fileOf('tenon')}`, [`/${SETTINGS_FILE}`]], ...globs, ...companions]);
  return [{ path: VSCODE_SETTINGS, after: jsonText({ 'yaml.schemas': schemas }) }];
}
