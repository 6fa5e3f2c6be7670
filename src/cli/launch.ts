#!/usr/bin/env node
// The entry of lib/tenon.js. It runs the command either as one script with cached bytecode, or as ES modules that are
// loaded on demand, which is quicker when no bytecode can be cached.
import { bytecodeFile, MODULE_COMMANDS, runScript } from './script.ts';

const lib = new URL('.', import.meta.url);
const bytecode = process.argv.some((word) => MODULE_COMMANDS.includes(word)) ? undefined : bytecodeFile(lib);
if (bytecode) await runScript(lib, bytecode);
else await (await import(new URL('main.js', lib).href)).main();
