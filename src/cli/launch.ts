#!/usr/bin/env node
// The entry of lib/tenon.js. Compiling the command's own code takes longer than checking a small catalog.
import { LONG_COMMANDS, savedBytecode, startScript } from './script.ts';

const lib = new URL('.', import.meta.url);
// There is bytecode only for the Node that built the package. Without it, modules that load on demand are quicker.
const bytecode = process.argv.some((word) => LONG_COMMANDS.includes(word)) ? undefined : savedBytecode(lib);
await (bytecode ? startScript(lib, bytecode).finished : (await import(new URL('main.js', lib).href)).main());
