import type { ErrorObject } from 'ajv';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { FileKind, RawFiles } from '../../plan/format/files.ts';
import type { Place, Reporter } from '../diagnostics/diagnostic.ts';
import { validateFormat } from './format.precompiled.ts';
import { explainInvalidValue } from './invalid-value.ts';
import type { ParsedFile } from './reader.ts';
import { explainUnknownKey } from './unknown-key.ts';

/**
 * Checks a file against the format, and removes each value that does not fit, so that the rest can still be checked.
 * Each removal is added to `parsed.reported`. In a list it leaves a hole, so that the other items keep their indexes.
 * The top level of the file is never removed, so it may lack a required key.
 */
export function checkShape<K extends FileKind>(
  kind: K,
  file: string,
  parsed: ParsedFile,
  report: Reporter,
): Partial<RawFiles[K]> | undefined {
  const { reported } = parsed;
  const root = { [kind]: parsed.value ?? {} };
  if (parsed.value === undefined || reported.isAt([])) return undefined;
  const removals: (() => void)[] = [];
  const remove = (path: Place['path']): void => {
    const parent = path
      .slice(0, -1)
      .reduce((value: Json, key) => (value as JsonObject)[key] as Json, root[kind] as Json);
    const key = path.at(-1);
    if (key !== undefined && Object.hasOwn(parent as JsonObject, key))
      removals.push(() => delete (parent as JsonObject)[key]);
  };

  // Removing a required key makes its mapping invalid, and that mapping is then removed in the next round.
  do {
    for (const applyRemoval of removals.splice(0)) applyRemoval();
    if (validateFormat(root)) break;
    const errors = validateFormat.errors ?? [];
    // Unknown keys are handled first, because a misspelt key explains a missing one.
    for (const error of errors.toSorted((a, b) => Number(isAboutKey(b)) - Number(isAboutKey(a)))) {
      const path = pathOf(error, root);
      if (isAboutKey(error)) {
        const unknownKey = explainUnknownKey(error, { file, path });
        if (!unknownKey) continue;
        report(unknownKey.diagnostic);
        remove([...path, error.params.additionalProperty]);
        if (unknownKey.meant) reported.add([...path, unknownKey.meant]);
        continue;
      }
      const subject = error.keyword === 'required' ? [...path, error.params.missingProperty] : path;
      if (!reported.isAt(subject)) report(explainInvalidValue(error, { file, path }));
      reported.add(subject);
      if (path.length > 0) reported.add(path);
      remove(path);
    }
  } while (removals.length > 0);
  const hasRightType = kind === 'test' ? Array.isArray(root[kind]) : isObject(root[kind]);
  return hasRightType ? (root[kind] as Partial<RawFiles[K]>) : undefined;
}

function isAboutKey(error: ErrorObject): boolean {
  return error.keyword === 'additionalProperties';
}

/** Converts the error's JSON pointer to a path from the top of the file. */
function pathOf({ instancePath }: ErrorObject, root: JsonObject): Place['path'] {
  let value: Json | undefined = root;
  const path = instancePath
    .split('/')
    .slice(1)
    .map((segment) => {
      const key = Array.isArray(value) ? Number(segment) : segment.replaceAll('~1', '/').replaceAll('~0', '~');
      value = (value as JsonObject)[key];
      return key;
    });
  return path.slice(1);
}
