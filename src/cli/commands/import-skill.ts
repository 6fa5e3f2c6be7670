import type { Action } from '../../commands/program.ts';
import { importSkill, type SkillOptions } from '../../interop/skill/import.ts';
import { treeHere } from '../compiled.ts';
import { type ImportCommandOptions, printOmissions, writeImports } from '../import.ts';

const importFolder: Action<ImportCommandOptions & SkillOptions> = async ([path = ''], options) => {
  const tree = treeHere();
  const { skill, omissions } = importSkill(path, options);
  await writeImports(tree, [skill], options, { skill: skill.name, left_out: omissions });
  if (!options.json) printOmissions(omissions);
  return 0;
};
export default importFolder;
