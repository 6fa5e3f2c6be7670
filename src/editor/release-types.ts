// Generates the TypeScript declarations that ship with a release.
import { readFileSync } from 'node:fs';
import type { Compilation } from '../compiler/index.ts';
import { chatOf, type Definition } from '../plan/definition.ts';
import { KINDS } from '../plan/reference.ts';
import { findChat } from '../runtime/core/validation.ts';
import { docComment, keyText, typeText } from './type-text.ts';

const OPEN_DECLARATIONS = `export type Input<Name extends keyof Named> = Named[Name]['input'];
export type Output<Name extends keyof Named> = Named[Name]['output'];

type Contract<K extends Kind, Name extends keyof Definitions[K]> = Definitions[K][Name] & { input: unknown; output: unknown };
type Plain = Omit<RunOptions<Environment>, 'kind'>;

/** The fields of a chat's input other than the message. */
export type ChatInput<Name extends keyof Chats> = {
  [Field in keyof Chats[Name]['input'] as Exclude<Field, 'message' | 'attachments'>]: Chats[Name]['input'][Field];
};
type PlainChat = Omit<ChatOptions<Environment>, 'input'>;
type ChatArguments<Fields> = {} extends Fields
  ? [options?: PlainChat & { input?: keyof Fields extends never ? Record<string, never> : Fields }]
  : [options: PlainChat & { input: Fields }];

export interface Starter {
  <K extends Kind, Name extends keyof Definitions[K]>(
    name: Name,
    input: Contract<K, Name>['input'],
    options: Plain & { kind: K },
  ): Promise<RunOf<Contract<K, Name>['output']>>;
  <Name extends keyof Named>(
    name: Name,
    ...rest: {} extends Input<Name> ? [input?: Input<Name>, options?: Plain] : [input: Input<Name>, options?: Plain]
  ): Promise<RunOf<Output<Name>>>;
}

export interface Tenon extends Omit<Client, 'run' | 'start' | 'chat'> {
  /** Resolves when the run ends or waits. A failed run is a result, not an exception. */
  run: Starter;
  /** Resolves as soon as the start is on disk. */
  start: Starter;
  /** Sends a message when the iteration begins. The reply goes on even if the iteration is left. */
  chat<Name extends keyof Chats>(
    name: Name,
    message: string,
    ...rest: ChatArguments<ChatInput<Name>>
  ): AsyncIterable<ChatEvent>;
}

export declare function open(options?: OpenOptions<Environment>): Promise<Tenon>;
`;

/** The text of runtime.d.mts: the library's methods, with the input and output of each definition. */
export function releaseTypes({ plan, typing }: Pick<Compilation, 'plan' | 'typing'>): string {
  const all = plan.definitions();
  const aliases: string[] = [];
  const declare = (definition: Definition, index: number): string => {
    const prefix = `_${definition.kind}${index}_`;
    const input = typeText(typing.inputOf(definition), `Input${prefix}`, '      ');
    const output = typeText(typing.outputOf(definition), `Output${prefix}`, '      ');
    aliases.push(...input.aliases, ...output.aliases);
    const head = docComment(definition.description, '    ');
    return `${head}    ${keyText(definition.name)}: {\n      input: ${input.text};\n      output: ${output.text};\n    };\n`;
  };
  const ofKind = (kind: string): Definition[] => all.filter((definition) => definition.kind === kind);
  const kinds = KINDS.map((kind) => `  ${kind}: {\n${ofKind(kind).map(declare).join('')}  };\n`);
  const entryOf = ({ kind, name }: Definition): string =>
    `  ${keyText(name)}: Definitions['${kind}'][${JSON.stringify(name)}];\n`;
  const named = all
    .filter(
      ({ kind, name }) =>
        kind === 'workflow' || KINDS.every((other) => other === kind || !plan.find({ kind: other, name })),
    )
    .map(entryOf);
  const chats = all.filter((one) => chatOf(one) && findChat(plan, one.name) === one).map(entryOf);
  const environments = Object.keys(plan.settings.environments).sort();
  return [
    '// Written by `tenon build`. Do not edit it.\n',
    // Tenon's build copies the runtime's declarations next to this module.
    readFileSync(new URL('./client.d.ts', import.meta.url), 'utf8').replace(/^.*\n\n/, ''),
    `export type Environment = ${environments.map((name) => JSON.stringify(name)).join(' | ') || 'never'};\n`,
    `export interface Definitions {\n${kinds.join('')}}\n`,
    `/** What a name means without \`kind\`: the workflow, or else the one definition that has it. */\nexport interface Named {\n${named.join('')}}\n`,
    `/** The workflows and agents that have \`chat\`. */\nexport interface Chats {\n${chats.join('')}}\n`,
    ...aliases.map((alias) => `${alias}\n`),
    OPEN_DECLARATIONS,
  ].join('\n');
}
