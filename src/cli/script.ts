// The command as one script, lib/command.txt, and the bytecode that V8 made of it when the package was built.
import type { Script } from 'node:vm';

// An `import` would load all that these can give, such as streams and promises.
const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const v8 = process.getBuiltinModule('node:v8');
const vm = process.getBuiltinModule('node:vm');

/** The script leaves these out: their libraries would double its size, and their start matters least. */
export const LONG_COMMANDS = ['import', 'lsp', 'mcp', 'serve', 'worker'];

/** The tag stands for V8's version, its flags and the processor. */
export function bytecodeFile(lib: URL): URL {
  return new URL(`command-${v8.cachedDataVersionTag()}.bin`, lib);
}

export function savedBytecode(lib: URL): Buffer | undefined {
  const file = bytecodeFile(lib);
  return existsSync(file) ? readFileSync(file) : undefined;
}

export function startScript(lib: URL, cachedData?: Buffer): { script: Script; finished: Promise<void> } {
  const file = new URL('command.txt', lib);
  const script = new vm.Script(readFileSync(file, 'latin1'), { filename: file.href, cachedData });
  const { main } = script.runInThisContext()(createRequire(file), { url: file.href });
  return { script, finished: main() };
}
