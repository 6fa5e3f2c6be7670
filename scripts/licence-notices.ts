// Collects the licences of the npm packages in a bundle, which must be distributed with it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

interface Notice {
  title: string;
  text: string;
}

/** Returns the notices for these bundles. A licence text that several packages share appears once. */
export function licenceNotices(...bundles: Metafile[]): string {
  const folders = bundles
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((path) => PACKAGE_FOLDER.exec(path) ?? []);
  const titles = new Map<string, Set<string>>();
  for (const { title, text } of [...new Set(folders)].flatMap(noticesOf)) {
    titles.set(text, (titles.get(text) ?? new Set<string>()).add(title));
  }
  const notices = [...titles].map(([text, names]) => `${[...names].sort().join('\n')}\n\n${text}\n`);
  return `This software includes the following packages.\n\n${notices.sort().join('\n')}`;
}

function noticesOf(folder: string): Notice[] {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const text = licenceText(folder);
  if (!license && !text) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const notice = { title: `== ${name} ${version} (${license ?? 'see below'}) ==`, text };
  if (name !== '@ts-morph/common') return [notice];
  // This package contains a copy of TypeScript, but not TypeScript's licence files.
  const typescript = `Copyright (c) Microsoft Corporation. All rights reserved.\n\n${licenceText('node_modules/typescript')}`;
  return [notice, { title: `== TypeScript, in ${name} ${version} (Apache-2.0) ==`, text: typescript }];
}

function licenceText(folder: string): string {
  return readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .sort()
    .map((file) => readFileSync(join(folder, file), 'utf8').replaceAll('\r\n', '\n').trim())
    .join('\n\n');
}
