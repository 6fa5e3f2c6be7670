// A skill's file as a value that needs no other file.
import type { Compilation } from '../../compiler/index.ts';
import { CatalogReader, lowerSchema, Origins } from '../../compiler/index.ts';
import type { JsonObject } from '../../expr/value.ts';
import type { Skill } from '../../plan/definition.ts';
import { resolveFrom } from '../../source/paths.ts';
import type { SourceTree } from '../../source/tree.ts';
import { replaceFileParts } from './file-parts.ts';

export function standaloneCard(skill: Skill, { tree, origins }: Compilation & { tree: SourceTree }): JsonObject {
  const { file } = origins.of(skill);
  // The catalog is valid, so there is nothing to report.
  const report = (): void => {};
  const reader = new CatalogReader(tree, report);
  const context = { origins: new Origins(), report, load: (path: string) => reader.parseShared(path)?.value };
  return replaceFileParts(reader.parse(file)?.value ?? {}, {
    text: (path) => reader.text(resolveFrom(file, path) as string) as string,
    schema: (value) => lowerSchema(value, { file, path: [] }, context),
  }) as JsonObject;
}
