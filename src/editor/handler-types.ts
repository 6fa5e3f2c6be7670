// Generates tenon.d.ts, which gives the authors of handlers the input and output types of each tool.
import { readFileSync } from 'node:fs';
import type { Tool } from '../plan/definition.ts';
import type { Plan } from '../plan/plan.ts';
import { UserError } from '../plan/user-error.ts';
import { changeToContent, type FileChange } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { typeOfSchema } from '../types/index.ts';
import { docComment, keyText, typeText } from './type-text.ts';

const TYPES_FILE = 'tenon.d.ts';

const HEADER = '// Written by `tenon types` from the schemas of the tools. Do not edit it.';
const HELPERS = `/** What the handler of a tool is given, with the defaults filled in. */
export type Input<Name extends keyof Tools> = Tools[Name]['input'];
export type Output<Name extends keyof Tools> = Tools[Name]['output'];
export type Handler<Name extends keyof Tools> = (
  input: Input<Name>,
  ctx: HandlerContext<Tools[Name]['secrets']>,
) => Output<Name> | Promise<Output<Name>>;
`;

/** The change that brings the types of the catalog's handlers up to date. */
export function updateHandlerTypes(tree: SourceTree, plan: Plan): FileChange[] {
  if (tree.read(TYPES_FILE)?.includes(HEADER) === false) {
    throw new UserError(`${TYPES_FILE} was not written by \`tenon types\`. Rename it, so that nothing in it is lost.`);
  }
  const tools = plan
    .definitions()
    .flatMap((tool) => (tool.kind === 'tool' && tool.implementation.via === 'handler' ? [declare(tool)] : []));
  // Tenon's build copies the runtime's declaration next to this module.
  const context = readFileSync(new URL('./handler-context.d.ts', import.meta.url), 'utf8');
  const parts = [
    `${HEADER}\n`,
    HELPERS,
    context,
    `export interface Tools {\n${tools.map((tool) => tool.member).join('')}}\n`,
    ...tools.flatMap((tool) => tool.aliases).map((alias) => `${alias}\n`),
  ];
  return changeToContent(tree, TYPES_FILE, parts.join('\n'));
}

function declare(tool: Tool): { member: string; aliases: string[] } {
  const identifier = tool.name.replace(/[^\w]/gu, (character) => `$${character.codePointAt(0)?.toString(16)}$`);
  const input = typeText(typeOfSchema(tool.input ?? true, 'read'), `Input_${identifier}_`, '    ');
  const output = typeText(typeOfSchema(tool.output ?? true, 'passed'), `Output_${identifier}_`, '    ');
  const secrets = tool.secrets.map((name) => JSON.stringify(name)).join(' | ') || 'never';
  const member = `${docComment(tool.description, '  ')}  ${keyText(tool.name)}: {
    input: ${input.text};
    output: ${output.text};
    secrets: ${secrets};
  };\n`;
  return { member, aliases: [...input.aliases, ...output.aliases] };
}
