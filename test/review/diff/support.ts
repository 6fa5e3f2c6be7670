import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { folder, git, tenon, write } from '../../support/command.ts';

export function commit(directory) {
  git(directory, 'add', '-A');
  git(directory, 'commit', '-q', '--allow-empty', '-m', 'Change');
  return git(directory, 'rev-parse', 'HEAD');
}

/** Writes files, and removes those given as null. */
export function edit(directory, files) {
  const entries = Object.entries(files);
  for (const [path] of entries.filter(([, content]) => content === null)) rmSync(join(directory, path));
  return write(directory, Object.fromEntries(entries.filter(([, content]) => content !== null)));
}

/** A repository whose main holds `before`, with `after` written over it in the working tree. */
export function repository(before, after = {}) {
  const directory = folder(before);
  git(directory, 'init', '-q');
  commit(directory);
  return edit(directory, after);
}

export async function reportOf(before, after) {
  const { json } = await tenon(repository({ 'tenon.yaml': '', ...before }, after), ['diff', '--json']);
  if (!json.ok) throw new Error(JSON.stringify(json.diagnostics, null, 2));
  return json;
}

export const tool = (fields = {}) => ({ http: { url: 'https://example.com/' }, ...fields });
export const object = (properties, required = Object.keys(properties)) => ({ type: 'object', required, properties });

/** One workflow a case, each as [steps before, steps after]. */
export function workflows(cases, side, fields = {}) {
  const entries = Object.entries(cases).filter(([, sides]) => sides[side]);
  return Object.fromEntries(
    entries.map(([name, sides]) => [`workflows/${name}.yaml`, { ...fields, steps: sides[side] }]),
  );
}

export const shown = (details) =>
  details.map(({ field, before = '-', after = '-' }) => `${field}: ${before} > ${after}`);
