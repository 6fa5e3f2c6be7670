import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const STAMP = 'node_modules/.cache/tenon-test-build';

/**
 * The build reads the sources, its own scripts and, for the templates, the root catalog. This names what it does not
 * read, so that a new folder can only cause a needless build, never a stale one.
 */
const NOT_AN_INPUT = /^(\..*|.*\.md|audit|bench|dist|docs|outbox|renderings|test|work|vitest\.config\.ts)$/;

/** Builds the package, unless lib/ is exactly what was last built from these inputs. */
export function buildIfChanged() {
  const inputs = digestOf(readdirSync('.').filter((name) => name !== 'lib' && !NOT_AN_INPUT.test(name)));
  const stamp = () => `${process.version} ${inputs} ${digestOf(['lib'])}`;
  if (existsSync('lib') && existsSync(STAMP) && readFileSync(STAMP, 'utf8') === stamp()) return;
  execFileSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { stdio: 'inherit' });
  mkdirSync(dirname(STAMP), { recursive: true });
  writeFileSync(STAMP, stamp());
}

/** One digest of the paths and contents of the named files and folders at the top of the repository. */
function digestOf(names) {
  const digest = createHash('sha256');
  const add = (folder, entries) => {
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.name === 'node_modules') continue;
      if (entry.isDirectory()) add(path, entriesOf(path));
      else if (entry.isFile()) digest.update(`${path}\0`).update(readFileSync(path));
    }
  };
  add(
    '.',
    entriesOf('.').filter(({ name }) => names.includes(name)),
  );
  return digest.digest('hex');
}

const entriesOf = (folder) => readdirSync(folder, { withFileTypes: true });
