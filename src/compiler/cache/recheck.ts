import { addToGroup, reachable } from '../../plan/collections.ts';
import type { SourceTree } from '../../source/tree.ts';
import { compile } from '../compile.ts';
import type { ValidationResult } from '../diagnostics/diagnostic.ts';
import type { ParseCache } from '../parse/reader.ts';
import { type Outline, type Part, partsOf } from './outline.ts';

/** Up to so many files, parsing is quicker than loading the values of a whole catalog. */
const FEW = 30;

/**
 * The verdict on a catalog that was valid until some files were edited, from a compilation of only the definitions
 * that read them, all that name those, and all that any of these name. Undefined where the whole could say otherwise.
 */
export async function recheck(
  tree: SourceTree,
  outline: Outline,
  edited: string[],
  loadValues: () => ParseCache,
): Promise<{ verdict: ValidationResult; outline: Outline } | undefined> {
  const parts = new Map(Object.entries(outline.parts));
  const [readers, namers] = [new Map<string, string[]>(), new Map<string, string[]>()];
  for (const [key, { files, needs }] of parts) {
    for (const file of files) addToGroup(readers, file, key);
    for (const needed of needs) addToGroup(namers, needed, key);
  }
  const shared = new Set(outline.shared);
  if (edited.some((file) => shared.has(file))) return undefined;
  if ([...edited, ...outline.warned].some((file) => !readers.has(file))) return undefined;

  const readersOf = (files: string[]): string[] => files.flatMap((file) => readers.get(file) ?? []);
  const affected = reachable(readersOf(edited), (key) => namers.get(key));
  let starts = [...affected, ...readersOf(outline.warned), ...outline.always];
  for (;;) {
    const only = reachable(starts, (key) => parts.get(key)?.needs);
    const compilation = await compile(tree, { only, values: only.size > FEW ? loadValues() : undefined });
    const fresh = Object.entries(partsOf(compilation));
    const added = fresh.flatMap(([, { needs }]) => needs).filter((key) => parts.has(key) && !only.has(key));
    starts = [...only, ...added];
    if (added.length > 0) continue;

    const { ok, diagnostics, counts } = compilation;
    const own = new Set(fresh.flatMap(([, { files }]) => files));
    // The hint for an unknown name is chosen among all names.
    if (diagnostics.some(({ code, file }) => code === 'unknown-reference' || !own.has(file))) return undefined;
    if (fresh.some(([key, part]) => reachesFurther(parts.get(key) as Part, part, shared))) return undefined;
    const warned = diagnostics.map(({ file }) => file);
    return {
      verdict: { ok, diagnostics, counts },
      outline: { ...outline, parts: Object.fromEntries([...parts, ...fresh]), warned },
    };
  }
}

/** Whether a change to a part may matter outside those that name it. A pack's hash rests on which of its files are read. */
function reachesFurther(before: Part, after: Part, shared: Set<string>): boolean {
  if (after.face !== undefined && after.face !== before.face) return true;
  const [had, has] = [new Set(before.files), new Set(after.files)];
  return after.files.some((file) => !had.has(file)) || before.files.some((file) => shared.has(file) && !has.has(file));
}
