// `tenon import skill`: writes a skill's definition from an Agent Skills folder or its SKILL.md.
import type { CommandAction } from '../../commands/program.ts';
import { importSkill, type SkillOptions } from '../../interop/skill/import.ts';
import { currentCatalogTree } from '../catalog.ts';
import { type ImportCommandOptions, printOmissions, writeImports } from '../write-imports.ts';

const importFolder: CommandAction<ImportCommandOptions & SkillOptions> = async ([path = ''], options) => {
  const tree = currentCatalogTree();
  const { skill, omissions } = importSkill(path, options);
  await writeImports(tree, [skill], options, { skill: skill.name, left_out: omissions });
  if (!options.json) printOmissions(omissions);
  return 0;
};
export default importFolder;
