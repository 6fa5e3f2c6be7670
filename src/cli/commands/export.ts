import { type Action, printJson } from '../../commands/program.ts';
import type { Compilation } from '../../compiler/compile.ts';
import { exportJson } from '../../interop/json/export.ts';
import { exportSkill } from '../../interop/skill/export.ts';
import type { Definition } from '../../plan/definition.ts';
import type { SourceTree } from '../../source/tree.ts';
import { compileHere } from '../compiled.ts';
import { type EditOptions, edit } from '../edit.ts';
import { kindNamed, requireDefinition } from '../lookup.ts';

interface File {
  path: string;
  text: string;
}

/** Each format gives one file, with its path below `--out`. */
type Exporter = (definition: Definition, catalog: Compilation & { tree: SourceTree }) => File | Promise<File>;

const FORMATS = { json: exportJson, skill: exportSkill } satisfies Record<string, Exporter>;

interface Options extends EditOptions {
  format: keyof typeof FORMATS;
  out?: string;
}

const exportDefinition: Action<Options> = async ([word = '', name = ''], options) => {
  const kind = kindNamed(word);
  const catalog = await compileHere({ json: options.json, lock: false });
  const definition = requireDefinition(catalog.plan, { kind, name: name.normalize('NFC') });
  const { path, text } = await FORMATS[options.format](definition, catalog);
  if (options.out !== undefined) edit(options.out, [{ path, after: text }], options);
  else if (options.json) printJson({ ok: true, path, text });
  else process.stdout.write(text);
  return 0;
};
export default exportDefinition;
