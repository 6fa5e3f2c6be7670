// Downloads files from Hugging Face, following the HF_* variables of its own clients:
// https://huggingface.co/docs/huggingface_hub/package_reference/environment_variables
import { createWriteStream, existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Reply, send } from '../../src/runtime/network/send.ts';

const DEFAULT_TIMEOUT_SECONDS = 60;
const MAX_REDIRECTS = 5;

export const cacheHome = (): string => process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
const hubHome = (): string => process.env.HF_HOME || join(cacheHome(), 'huggingface');
const isOn = (variable: string): boolean => /^(1|on|yes|true)$/i.test(process.env[variable] ?? '');

/** Hugging Face sets this folder aside for the files that other programs make from its models. */
export const assetsFolder = (): string => join(process.env.HF_ASSETS_CACHE || join(hubHome(), 'assets'), 'tenon');

function token(): string | undefined {
  if (isOn('HF_HUB_DISABLE_IMPLICIT_TOKEN')) return undefined;
  const file = process.env.HF_TOKEN_PATH || join(hubHome(), 'token');
  return (process.env.HF_TOKEN || (existsSync(file) ? readFileSync(file, 'utf8') : '')).trim();
}

/** Large files are redirected to another host, which must not get the token. */
async function get(first: URL, signal: AbortSignal): Promise<Reply> {
  const key = token();
  for (let url = first, redirects = 0; ; redirects++) {
    const headers: Record<string, string> =
      key && url.origin === first.origin ? { authorization: `Bearer ${key}` } : {};
    const reply = await send(url, { method: 'GET', headers, signal });
    if (reply.status === 200) return reply;
    reply.body.destroy();
    const { location } = reply.headers;
    if (!location || redirects === MAX_REDIRECTS) throw new Error(`the server answered ${reply.status}`);
    url = new URL(location, url);
  }
}

/** Saves one file of a repository in a folder, and returns its path. */
export async function download(repository: string, file: string, folder: string): Promise<string> {
  if (isOn('HF_HUB_OFFLINE')) throw new Error(`${repository} has not been downloaded, and HF_HUB_OFFLINE is set.`);
  const endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  const url = `${endpoint}/${repository}/resolve/main/${file}`;
  const path = join(folder, basename(file));
  const seconds = Number(process.env.HF_HUB_DOWNLOAD_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS;
  const controller = new AbortController();
  const silence = setTimeout(() => controller.abort(new Error(`nothing came for ${seconds} s`)), seconds * 1000);
  try {
    const response = await get(new URL(url), controller.signal);
    const megabytes = Math.round(Number(response.headers['content-length']) / 1e6);
    console.error(`Downloading ${repository}/${file}${megabytes ? ` (${megabytes} MB)` : ''}.`);
    const noteProgress = async function* (chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
      for await (const chunk of chunks) {
        silence.refresh();
        yield chunk;
      }
    };
    await pipeline(response.body, noteProgress, createWriteStream(path));
  } catch (error) {
    const { message } = (controller.signal.reason ?? error) as Error;
    throw new Error(`Cannot download ${url}: ${message}.`);
  } finally {
    clearTimeout(silence);
  }
  return path;
}
