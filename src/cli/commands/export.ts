// `tenon export`: converts one definition to JSON or to a SKILL.md, for use outside this catalog.
import { type CommandAction, printJson } from '../../commands/program.ts';
import type { Compilation } from '../../compiler/index.ts';
import { exportJson } from '../../interop/json/export.ts';
import { exportSkill } from '../../interop/skill/export.ts';
import type { Definition } from '../../plan/definition.ts';
import type { SourceTree } from '../../source/tree.ts';
import { compileValidCatalog } from '../catalog.ts';
import { parseKind, requireDefinition } from '../lookup.ts';
import { type WriteChangesOptions, writeChanges } from '../write-changes.ts';

interface File {
  path: string;
  text: string;
}

/** Each format produces one file, whose path is relative to `--out`. */
type Exporter = (definition: Definition, catalog: Compilation & { tree: SourceTree }) => File | Promise<File>;

const FORMATS = { json: exportJson, skill: exportSkill } satisfies Record<string, Exporter>;

interface Options extends WriteChangesOptions {
  format: keyof typeof FORMATS;
  out?: string;
}

const exportDefinition: CommandAction<Options> = async ([kindArgument = '', name = ''], options) => {
  const kind = parseKind(kindArgument);
  const catalog = await compileValidCatalog({ json: options.json, lock: false });
  const definition = requireDefinition(catalog.plan, { kind, name: name.normalize('NFC') });
  const { path, text } = await FORMATS[options.format](definition, catalog);
  if (options.out !== undefined) writeChanges(options.out, [{ path, after: text }], options);
  else if (options.json) printJson({ ok: true, path, text });
  else process.stdout.write(text);
  return 0;
};
export default exportDefinition;
