// Puts llama.cpp and a model into the user's cache folders. Whatever is there under its final name is complete.
import { execFile } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { CONFIG_FILES, convertToGguf, readModel, WEIGHTS_FILE } from './gguf.ts';
import { assetsFolder, cacheHome, download } from './hub.ts';

/** The smallest SmolLM2 that was trained to call tools. */
export const DEFAULT_MODEL = 'HuggingFaceTB/SmolLM2-1.7B-Instruct';
/** Most tests use this one, which is a fifth of the size. */
export const SMALL_MODEL = 'HuggingFaceTB/SmolLM2-360M-Instruct';
const LLAMA_BUILD = 9222;

const run = promisify(execFile);

function onPath(program: string): string | undefined {
  const file = process.platform === 'win32' ? `${program}.exe` : program;
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, file))
    .find(existsSync);
}

/** Returns the path of one of llama.cpp's programs. If it is not on the PATH, llama.cpp is installed the first time. */
export async function llamaProgram(name: string): Promise<string> {
  const found = onPath(name);
  if (found) return found;
  const prefix = join(cacheHome(), 'tenon-model', `llama.cpp-${LLAMA_BUILD}`);
  // A conda environment cannot be moved into place, so this file marks it as complete.
  const marker = join(prefix, 'installed');
  if (!existsSync(marker)) {
    const micromamba = onPath('micromamba');
    if (!micromamba) {
      throw new Error(
        `Neither ${name} nor micromamba is on the PATH. Install llama.cpp (https://github.com/ggml-org/llama.cpp), or install micromamba and this command will fetch llama.cpp with it.`,
      );
    }
    console.error(`Installing llama.cpp in ${prefix}.`);
    await rm(prefix, { recursive: true, force: true });
    const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
    await run(micromamba, ['create', ...options, `llama.cpp=${LLAMA_BUILD}=cpu*`]);
    await writeFile(marker, '');
  }
  return join(prefix, 'bin', name);
}

/** Whether a model is named by its repository alone, and so is converted here from safetensors. */
export const isConverted = (model: string): boolean => !model.endsWith('.gguf');

/** Returns the GGUF file of a model, which is a path, or `OWNER/NAME/FILE.gguf` or `OWNER/NAME` on Hugging Face. */
export async function modelFile(model: string): Promise<string> {
  if (model.endsWith('.gguf') && existsSync(model)) return resolve(model);
  const [, repository, file] = /^(\w[\w.-]*\/\w[\w.-]*)(?:((?:\/\w[\w.-]*)+\.gguf))?$/.exec(model) ?? [];
  if (!repository || repository.endsWith('.gguf')) {
    throw new Error(`"${model}" is not a GGUF file here, nor OWNER/NAME or OWNER/NAME/FILE.gguf on Hugging Face.`);
  }
  const target = join(assetsFolder(), repository, file ?? 'Q8_0.gguf');
  if (existsSync(target)) return target;
  const scratch = await scratchFolder(dirname(target));
  const removeScratch = (): void => rmSync(scratch, { recursive: true, force: true });
  process.once('exit', removeScratch);
  try {
    const made = file ? await download(repository, file.slice(1), scratch) : await convert(repository, scratch);
    await rename(made, target);
  } finally {
    process.off('exit', removeScratch);
    removeScratch();
  }
  return target;
}

/** Makes a folder for unfinished files, and removes those that killed processes have left behind. */
async function scratchFolder(parent: string): Promise<string> {
  await mkdir(parent, { recursive: true });
  for (const name of await readdir(parent)) {
    const pid = /^partial-(\d+)-/.exec(name)?.[1];
    if (pid && !isRunning(Number(pid))) await rm(join(parent, name), { recursive: true, force: true });
  }
  return mkdtemp(join(parent, `partial-${process.pid}-`));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function convert(repository: string, folder: string): Promise<string> {
  for (const file of CONFIG_FILES) await download(repository, file, folder);
  // This refuses a model of another kind before its weights are downloaded.
  await readModel(folder);
  const quantize = await llamaProgram('llama-quantize');
  const weights = await download(repository, WEIGHTS_FILE, folder);
  console.error('Converting it to GGUF, with 8-bit weights.');
  const [exact, quantized] = [join(folder, 'BF16.gguf'), join(folder, 'Q8_0.gguf')];
  await convertToGguf(folder, exact);
  await rm(weights);
  await run(quantize, [exact, quantized, 'Q8_0']);
  return quantized;
}
