import type { Compilation } from '../../compiler/index.ts';
import { normalizeAndHash, originOf, packOf, parseYaml } from '../../compiler/index.ts';
import { jsonText } from '../../expr/json.ts';
import type { JsonObject } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import { secretsOfPlan } from '../../plan/plan.ts';
import { UserError } from '../../plan/user-error.ts';
import { encodeFiles } from '../../source/file-set.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { MAX_BYTES } from '../source-file.ts';
import { closureOf, materialOf } from './closure.ts';
import { type Export, FORMAT, VERSION } from './format.ts';
import { faultOfPath } from './paths.ts';
import { carriedSettings, settingsUsed } from './settings.ts';

/** One definition with all that it needs. The same catalog always gives the same text. */
export async function exportJson(
  root: Definition,
  catalog: Compilation & { tree: SourceTree },
): Promise<{ path: string; text: string }> {
  const { plan, packs, texts, tree } = catalog;
  const { kind, name } = root;
  const refuse = (cause: string): never => {
    throw new UserError(`The ${kind} ${name} cannot be exported: ${cause}.`, 1);
  };
  const { pack } = originOf(root, catalog);
  if (pack) refuse(`it belongs to the pack ${pack}. List that pack in the other catalog`);

  const definitions = closureOf(root, plan);
  const written = (parseYaml(texts.get(SETTINGS_FILE) as string).value ?? {}) as JsonObject;
  const { paths, packages } = await materialOf(definitions, catalog, written);
  const own = paths.filter((path) => !packOf(packs, path));
  for (const path of own) if (faultOfPath(path)) refuse(`it needs ${path}, which ${faultOfPath(path)}`);
  const used = settingsUsed(definitions, plan.settings);
  const needed = packs.filter((one) =>
    paths.some((path) => packOf(packs, path) === one && path !== `${one.root}/${SETTINGS_FILE}`),
  );
  const exported: Export = {
    format: FORMAT,
    version: VERSION,
    kind,
    name,
    definitions: definitions.map((one) => ({ kind: one.kind, name: one.name })),
    requires: {
      secrets: secretsOfPlan({ ...plan, settings: used, definitions: () => definitions }).sort(),
      packages,
      packs: needed.map((one) => one.name),
    },
    settings: carriedSettings(definitions, used, written, catalog),
    files: encodeFiles(own.map((path) => [path, normalizeAndHash(tree.read(path) as Buffer).bytes])),
  };
  const text = jsonText(exported);
  if (Buffer.byteLength(text) > MAX_BYTES) refuse('with its files it is over the 32 MiB that an import reads');
  return { path: `${name}.${kind}.json`, text };
}
