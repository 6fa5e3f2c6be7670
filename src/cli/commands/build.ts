// `tenon build`: validates the catalog and writes its release.
import { join, relative } from 'node:path';
import { type GlobalOptions, printJson } from '../../commands/program.ts';
import type { BuildOptions } from '../../library/api.ts';
import { buildCatalog } from '../../library/build.ts';
import { BUNDLE_FILE } from '../../plan/release.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { isInside } from '../../source/paths.ts';
import { requireValid } from '../catalog.ts';

export default async function build(_args: string[], options: GlobalOptions & BuildOptions): Promise<number> {
  const { validation, tree, release } = await buildCatalog(process.cwd(), options);
  await requireValid(validation, tree, options);
  if (!release) return 1;
  if (options.json) printJson({ ok: true, ...release, diagnostics: validation.diagnostics });
  else {
    const { out } = release;
    const shown = isInside(process.cwd(), out) ? relative(process.cwd(), out) || '.' : out;
    process.stdout.write(`Built release ${shortReleaseId(release.release)} in ${shown}.\n`);
    process.stderr.write(`Run it with: node ${join(shown, BUNDLE_FILE)} run NAME\n`);
  }
  return 0;
}
