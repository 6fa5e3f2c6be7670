// `tenon record`: saves a past run as a test, with placeholders for its sensitive values.
import type { CommandAction } from '../../commands/program.ts';
import { resolveStateFolder } from '../../commands/release-source.ts';
import { printMessage } from '../../commands/render/terminal.ts';
import { pluralize } from '../../plan/wording.ts';
import { recordRun } from '../../testing/record/index.ts';
import { testFileChange } from '../../testing/record/save.ts';
import { RunHistory } from '../../testing/run-history.ts';
import { compileValidCatalog } from '../catalog.ts';
import { catalogReleaseSource } from '../release-source.ts';
import { type WriteChangesOptions, writeChanges } from '../write-changes.ts';

const record: CommandAction<WriteChangesOptions & { state?: string; name?: string }> = async ([id = ''], options) => {
  const compilation = await compileValidCatalog({ json: options.json, lock: false });
  const { plan, tree } = compilation;
  const history = new RunHistory(resolveStateFolder(catalogReleaseSource, options.state), catalogReleaseSource.addon);
  try {
    const pastRun = history.read(id);
    const { test, placeholders, warnings } = await recordRun(
      plan,
      pastRun,
      options.name ?? `run ${pastRun.id.slice(0, 8)}`,
    );
    writeChanges(tree.directory, [await testFileChange(tree, compilation, pastRun.target, test)], options, {
      test: test.name,
      stand_ins: placeholders,
      warnings,
    });
    printMessage(
      `The test "${test.name}" passes, with ${pluralize(placeholders, 'placeholder')} for sensitive values.`,
    );
    for (const warning of warnings) printMessage(`warning: ${warning}`);
    return 0;
  } finally {
    await history.close();
  }
};

export default record;
