import { byCodeUnit } from '../../expr/value.ts';
import { reachable } from '../../plan/collections.ts';
import type { CodeHash } from '../../plan/snapshot/write.ts';
import { type CatalogCode, moduleFingerprint, sha256 } from './catalog-code.ts';

/** What the lock should hold, sorted: a hash for each file of the catalog, and one for all that is used of a package. */
export function lockEntries({ files, modules, packs }: CatalogCode): Map<string, string> {
  const entries = new Map(files);
  const packages = new Map<string, string[]>();
  for (const module of modules.values()) {
    const entry = module.npm?.entry;
    if (entry === undefined) entries.set(module.id, module.hash);
    else if (packages.has(entry)) packages.get(entry)?.push(moduleFingerprint(module));
    else packages.set(entry, [moduleFingerprint(module)]);
  }
  for (const [entry, fingerprints] of packages) entries.set(entry, sha256(fingerprints.sort().join('\n')));
  for (const { entry, hash, files: covered } of packs) {
    for (const path of covered.keys()) entries.delete(path);
    entries.set(entry, hash);
  }
  return new Map([...entries].sort(([a], [b]) => byCodeUnit(a, b)));
}

/** A tool's hash changes when anything that this tool runs does, and only then. */
export function codeHasher({ tools, files, modules }: CatalogCode): CodeHash {
  // Kept by import, since many handlers import the same large library.
  const closures = new Map<string, string>();
  const fingerprintOf = (id: string): string => {
    const module = modules.get(id);
    return module ? moduleFingerprint(module) : id;
  };
  const importsOf = (id: string): string[] => [...(modules.get(id)?.imports.values() ?? [])];

  function closureHash(root: string): string {
    const known = closures.get(root);
    if (known) return known;
    const reached = reachable([root], importsOf);
    const hash = sha256([...reached].map(fingerprintOf).join('\n'));
    closures.set(root, hash);
    return hash;
  }

  return ({ name }) => {
    const code = tools.get(name);
    if (!code) return null;
    const handler = code.handler ? [fingerprintOf(code.handler), ...importsOf(code.handler).map(closureHash)] : [];
    return sha256(JSON.stringify([handler, code.files.map((path) => [path, files.get(path)])]));
  };
}
