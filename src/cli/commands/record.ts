import type { Action } from '../../commands/program.ts';
import { stateFolder } from '../../commands/release-source.ts';
import { say } from '../../commands/render/terminal.ts';
import { counted } from '../../plan/wording.ts';
import { History } from '../../testing/history.ts';
import { recordRun } from '../../testing/record/index.ts';
import { changeFor } from '../../testing/record/save.ts';
import { catalogHome } from '../catalog-home.ts';
import { compileHere } from '../compiled.ts';
import { type EditOptions, edit } from '../edit.ts';

const record: Action<EditOptions & { state?: string; name?: string }> = async ([id = ''], options) => {
  const compilation = await compileHere({ json: options.json, lock: false });
  const { plan, tree } = compilation;
  const history = new History(stateFolder(catalogHome, options.state), catalogHome.addon);
  try {
    const past = history.read(id);
    const { test, standIns, warnings } = await recordRun(plan, past, options.name ?? `run ${past.id.slice(0, 8)}`);
    edit(tree.directory, [await changeFor(tree, compilation, past.target, test)], options, {
      test: test.name,
      stand_ins: standIns,
      warnings,
    });
    say(`The test "${test.name}" passes, with ${counted(standIns, 'stand-in')} for sensitive values.`);
    for (const warning of warnings) say(`warning: ${warning}`);
    return 0;
  } finally {
    await history.close();
  }
};

export default record;
