// Computes the hashes of a catalog's code: one for each entry of tenon.lock, and one for each tool in the snapshot.
import { byCodeUnit } from '../../expr/value.ts';
import { reachable } from '../../plan/collections.ts';
import type { CodeHash } from '../../plan/snapshot/write.ts';
import { type CatalogCode, moduleFingerprint, sha256 } from './catalog-code.ts';

/**
 * Returns the entries that tenon.lock should hold, sorted. Each file of the catalog has one. An npm package or a pack
 * has one for all the files that are used from it.
 */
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

/**
 * Returns a function that hashes a tool's code. The hash changes if and only if something that the tool runs changes.
 */
export function codeHasher({ tools, files, modules }: CatalogCode): CodeHash {
  // Each import's hash is cached, because many handlers import the same large library.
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
