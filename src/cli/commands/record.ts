// `tenon record`: saves a past run as a test or as a case of an evaluation, with placeholders for its sensitive values.
import type { CommandAction } from '../../commands/program.ts';
import { resolveStateFolder } from '../../commands/release-source.ts';
import { printMessage } from '../../commands/render/terminal.ts';
import { caseFileChange } from '../../evaluation/record.ts';
import type { Json } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { pluralize } from '../../plan/wording.ts';
import { recordRun } from '../../testing/record/index.ts';
import { testFileChange } from '../../testing/record/save.ts';
import { RunHistory } from '../../testing/run-history.ts';
import { compileValidCatalog } from '../catalog.ts';
import { catalogReleaseSource } from '../release-source.ts';
import { type WriteChangesOptions, writeChanges } from '../write-changes.ts';

interface Options extends WriteChangesOptions {
  state?: string;
  name?: string;
  eval?: boolean;
  expected?: string;
}

const record: CommandAction<Options> = async ([id = ''], options) => {
  if (options.expected !== undefined && !options.eval) throw new UserError('--expected needs --eval.');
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
    const change = options.eval
      ? await caseFileChange(tree, compilation, pastRun.target, test, parseExpected(options.expected))
      : await testFileChange(tree, compilation, pastRun.target, test);
    const saved = options.eval ? { case: test.name } : { test: test.name };
    writeChanges(tree.directory, [change], options, { ...saved, stand_ins: placeholders, warnings });
    const outcome = options.eval
      ? `The case "${test.name}" is ready for you to check`
      : `The test "${test.name}" passes`;
    printMessage(`${outcome}, with ${pluralize(placeholders, 'placeholder')} for sensitive values.`);
    for (const warning of warnings) printMessage(`warning: ${warning}`);
    return 0;
  } finally {
    await history.close();
  }
};

/** A label is written without quotes, so whatever is not JSON is text. */
function parseExpected(text: string | undefined): Json | undefined {
  try {
    return text && JSON.parse(text);
  } catch {
    return text;
  }
}

export default record;
