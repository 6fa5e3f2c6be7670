import { posix } from 'node:path';
import { jsonText } from '../expr/json.ts';
import { editorSchemas } from '../plan/format/files.ts';
import { folderOf, KINDS, type Kind } from '../plan/reference.ts';
import { changeToContent, type FileChange } from '../source/changes.ts';
import { SETTINGS_FILE } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';

const FOLDER = '.tenon-schemas';
const VSCODE_SETTINGS = '.vscode/settings.json';

const fileOf = (kind: string): string => `${FOLDER}/${kind}.json`;

export function hasSchemaFiles(tree: SourceTree): boolean {
  return tree.list(FOLDER).length > 0;
}

/** The changes that give the catalog this version's JSON Schema of each kind of file. */
export function updateSchemaFiles(tree: SourceTree): FileChange[] {
  return Object.entries(editorSchemas()).flatMap(([kind, schema]) =>
    changeToContent(tree, fileOf(kind), jsonText(schema)),
  );
}

/** Puts above a new YAML file the line that tells any editor its schema. */
export function withSchemaLine(change: FileChange): FileChange {
  const { path, after } = change;
  const inFolder = (kind: Kind): boolean => path.startsWith(`${folderOf(kind)}/`) && path.endsWith('.yaml');
  const owner = path === SETTINGS_FILE ? 'tenon' : KINDS.find(inFolder);
  const kind = owner && path.endsWith('.test.yaml') ? 'test' : owner;
  if (!kind) return change;
  const schema = posix.relative(posix.dirname(path), fileOf(kind));
  return { path, after: `# yaml-language-server: $schema=${schema}\n${after}` };
}

/** Covers in VS Code the files without that line. Settings that are there already are left alone. */
export function vscodeSettings(tree: SourceTree): FileChange[] {
  if (tree.read(VSCODE_SETTINGS)) return [];
  const globs = KINDS.map((kind) => [
    `./${fileOf(kind)}`,
    [`/${folderOf(kind)}/**/*.{yaml,yml}`, '!**/*.test.{yaml,yml}'],
  ]);
  const tests = KINDS.map((kind) => `/${folderOf(kind)}/**/*.test.{yaml,yml}`);
  const schemas = Object.fromEntries([
    [`./${fileOf('tenon')}`, [`/${SETTINGS_FILE}`]],
    ...globs,
    [`./${fileOf('test')}`, tests],
  ]);
  return [{ path: VSCODE_SETTINGS, after: jsonText({ 'yaml.schemas': schemas }) }];
}
