// Runs the command as one script, lib/command.txt, and caches the bytecode that V8 makes of it. Compiling Tenon's own
// code takes longer than checking a small catalog, and Node 20 can cache bytecode only for scripts, not for modules.

// An `import` would also load everything that these modules export lazily, such as streams and promises.
const { hash, randomUUID } = process.getBuiltinModule('node:crypto');
const { subscribe } = process.getBuiltinModule('node:diagnostics_channel');
const fs = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { homedir } = process.getBuiltinModule('node:os');
const { dirname, isAbsolute, join } = process.getBuiltinModule('node:path');
const { fileURLToPath } = process.getBuiltinModule('node:url');
const v8 = process.getBuiltinModule('node:v8');
const vm = process.getBuiltinModule('node:vm');

/** These commands always run as modules. Their libraries would double the script's size, and they start rarely. */
export const MODULE_COMMANDS = ['import', 'lsp', 'mcp', 'serve', 'worker'];

const CHECKSUM_BYTES = 32;

/**
 * Returns the path of the bytecode for this build and this V8, or undefined if there is no cache folder that can be
 * trusted. The folder is the compiler's (see compiler/incremental/store.ts), which also removes old files from it.
 */
export function bytecodeFile(lib: URL): string | undefined {
  try {
    const { XDG_CACHE_HOME: given = '' } = process.env;
    const folder = join(isAbsolute(given) ? given : join(homedir(), '.cache'), 'tenon', 'compile');
    // Bytecode is executed, so it must not come from a folder that a pull request can write to. The command has not
    // found its catalog yet, so the folder is refused if it is inside any repository or catalog.
    const realFolders = ancestors(folder).flatMap((path) => (fs.existsSync(path) ? fs.realpathSync.native(path) : []));
    if ([...new Set(realFolders.flatMap(ancestors))].some(isProjectRoot)) return undefined;
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.accessSync(folder, fs.constants.W_OK);
    const { uid, mode } = fs.statSync(folder);
    if (process.getuid && (uid !== process.getuid() || (mode & 0o022) !== 0)) return undefined;
    // The tag covers V8's version, its flags and the processor's features.
    return join(folder, `${fs.readFileSync(new URL('build-id', lib), 'utf8')}.${v8.cachedDataVersionTag()}.bytecode`);
  } catch {
    return undefined;
  }
}

function ancestors(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestors(dirname(path))];
}

function isProjectRoot(folder: string): boolean {
  return fs.existsSync(join(folder, '.git')) || fs.existsSync(join(folder, 'tenon.yaml'));
}

export async function runScript(lib: URL, bytecode: string): Promise<void> {
  const file = new URL('command.txt', lib);
  const cachedData = readBytecode(bytecode);
  const script = new vm.Script(fs.readFileSync(file, 'latin1'), { filename: file.href, cachedData });
  // V8 compiles a function when it is first called. Bytecode saved after `--help` would cover almost nothing, so it is
  // saved only after a command that has compiled a whole catalog.
  let hasCompiledCatalog = false;
  subscribe('tenon:full-compilation', () => (hasCompiledCatalog = true));
  const { main } = script.runInThisContext()(createRequire(file), { url: file.href, dirname: fileURLToPath(lib) });
  await main();
  if (hasCompiledCatalog && (!cachedData || script.cachedDataRejected)) {
    writeBytecode(bytecode, script.createCachedData());
  }
}

/** V8 would run damaged bytecode without noticing, so the file starts with a checksum of the rest. */
function readBytecode(file: string): Buffer | undefined {
  try {
    const bytes = fs.readFileSync(file);
    const data = bytes.subarray(CHECKSUM_BYTES);
    return hash('sha256', data, 'buffer').equals(bytes.subarray(0, CHECKSUM_BYTES)) ? data : undefined;
  } catch {
    return undefined;
  }
}

function writeBytecode(file: string, data: Buffer): void {
  try {
    const temporary = `${file}.${randomUUID()}`;
    fs.writeFileSync(temporary, Buffer.concat([hash('sha256', data, 'buffer'), data]), { mode: 0o600 });
    fs.renameSync(temporary, file);
  } catch {
    // The next command only starts more slowly.
  }
}
