// Assembles the templates of `tenon init`. They take some files from the root catalog, so that no file is kept twice.
import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import { build } from 'esbuild';
import picomatch from 'picomatch';
import { isMap, parse, parseDocument } from 'yaml';
import type { CatalogTemplate } from '../src/cli/templates.ts';
import { folderTree } from '../src/source/folder-tree.ts';
import { licenceNotices } from './licence-notices.ts';

interface TemplateSpec {
  next: string;
  ignore?: string[];
  settings?: string[];
  files?: string[];
}

type Files = Record<string, string>;

const root = folderTree('.');
const textOf = (path: string): string => readFileSync(path, 'utf8').replaceAll('\r\n', '\n');

export async function buildTemplates(): Promise<Record<string, CatalogTemplate>> {
  const specs: Record<string, TemplateSpec> = parse(textOf('templates/catalogs.yaml'));
  const templates: Record<string, CatalogTemplate> = {};
  for (const [name, { next, ignore = [], settings, files: globs = [] }] of Object.entries(specs)) {
    const folder = `templates/catalogs/${name}`;
    const files: Files = Object.fromEntries([
      ...globs.flatMap(filesMatching).map((path) => [path, textOf(path)]),
      ...root.list(folder).map((path) => [posix.relative(folder, path), textOf(path)]),
    ]);
    if (settings) files['tenon.yaml'] = pickSettings(settings);
    await vendorPackages(files);
    templates[name] = { next, ignore, files };
  }
  return templates;
}

function filesMatching(glob: string): string[] {
  const isMatch = picomatch(glob);
  const paths = root.list(picomatch.scan(glob).base.split('/')[0] ?? '.').filter((path) => isMatch(path));
  if (paths.length === 0) throw new Error(`templates/catalogs.yaml: no file matches ${glob}.`);
  return paths;
}

/** Returns the root's tenon.yaml with only the given keys and variables. Their comments are kept. */
function pickSettings(kept: string[]): string {
  const document = parseDocument(textOf('tenon.yaml'));
  const vars = document.get('vars');
  if (!isMap(vars) || !isMap(document.contents)) throw new Error('tenon.yaml has no vars.');
  vars.items = vars.items.filter(({ key }) => kept.includes(`vars.${key}`));
  document.contents.items = document.contents.items.filter(({ key }) => ['vars', ...kept].includes(`${key}`));
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** A new catalog has no npm package except Tenon, so the packages that its handlers import are copied to vendor/. */
async function vendorPackages(files: Files): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    if (!path.endsWith('.ts')) continue;
    for (const [, name = ''] of text.matchAll(/^import \w+ from '([^.'][^']*)';$/gm)) {
      if (isBuiltin(name)) continue;
      const target = `vendor/${name.replaceAll('/', '-')}.cjs`;
      const { outputFiles, metafile } = await build({
        stdin: { contents: `const main = require('${name}'); module.exports = main.default ?? main;`, resolveDir: '.' },
        bundle: true,
        platform: 'node',
        target: 'node20',
        legalComments: 'none',
        metafile: true,
        write: false,
        logLevel: 'error',
      });
      const note = `// A copy of ${name}. For updates, install the package and import it by that name.`;
      files[target] = `${note}\n${outputFiles[0]?.text}/*!\n${licenceNotices(metafile).replaceAll('*/', '* /')}*/\n`;
      files[path] = (files[path] ?? text).replace(`'${name}'`, `'${posix.relative(posix.dirname(path), target)}'`);
    }
  }
}
