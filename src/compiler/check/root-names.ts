// The names that an expression can start with, such as `input` and `vars`, and the check for such a name written
// without `${{ }}`.
import { type Expr, visitExpr } from '../../expr/tree.ts';
import { chatOf, type Definition } from '../../plan/definition.ts';
import {
  ERROR,
  listOf,
  membersOf,
  NULL,
  objectOf,
  orAbsent,
  STRING,
  type Type,
  typeOfValue,
  UNKNOWN,
  unionOf,
} from '../../types/index.ts';
import { type CatalogContext, declaredType } from './context.ts';
import type { Unreadable } from './expression/index.ts';

const RUN = objectOf({ id: STRING, key: unionOf([STRING, NULL]), started_at: STRING, actor: STRING, user: STRING });

const MESSAGE = objectOf({ role: unionOf([typeOfValue('user'), typeOfValue('assistant')]), text: STRING });

/** The type of the name `error`. */
export const ERROR_OBJECT = objectOf({ code: STRING, message: STRING, data: orAbsent(UNKNOWN) });

const unreadable = (message: string, hint?: string): Unreadable => ({ kind: 'unreadable', message, hint });
const ENVIRONMENT_HINT = "Read it in a tool's `http` or handler. A setting that is no secret can go under `vars`.";

/** Names that exist only in some places. Reading one elsewhere gives a diagnostic that says where it exists. */
const UNAVAILABLE_NAMES = {
  env: unreadable("`env` can be read only in a tool's request and in tenon.yaml.", ENVIRONMENT_HINT),
  secrets: unreadable("`secrets` can be read only in a tool's request and in tenon.yaml.", ENVIRONMENT_HINT),
  item: unreadable('There is no `item` here.', 'It is set in a step with `for_each` and no `as`, but not in its `if`.'),
  index: unreadable(
    'There is no `index` here.',
    'It is set in a step with `for_each` or `repeat`, but not in its `if`.',
  ),
  previous: unreadable('There is no `previous` here.', 'It is set in a step with `repeat`, and in a state.'),
  error: unreadable('There is no `error` here.', 'It is set in a `fallback` and a `rollback`, and under `retry`.'),
  result: unreadable(
    'There is no `result` here.',
    "It is set in a skill's `ensures`, an agent's `judge` and a chat's `remember`. A step's result is `steps.ID`, in its own `undo` and `until` too.",
  ),
  event: unreadable('There is no `event` here.', 'It is set in a trigger, whose `with` makes the input from it.'),
  conversation: unreadable(
    'There is no `conversation` here.',
    'It is set in a workflow or an agent that has `chat`, which can pass on what others need.',
  ),
  case: unreadable('There is no `case` here.', "It is set in an evaluation's `scores`."),
  visits: unreadable('There is no `visits` here.', 'It is set in the steps under `states`.'),
};

/** Returns the names that are in scope throughout a definition, with their types. */
export function rootTypesOf(
  { vars, origins }: CatalogContext,
  definition: Definition,
): Record<string, Type | Unreadable> {
  // An abstract skill may read an input that only its extending skills declare. It is checked again in each one.
  const isAbstractBase = definition.input === undefined && 'abstract' in definition;
  const chat = chatOf(definition);
  const state = chat?.state === undefined ? objectOf({}) : declaredType(chat.state, 'read', origins);
  return {
    ...UNAVAILABLE_NAMES,
    input: isAbstractBase ? ERROR : declaredType(definition.input, 'read', origins),
    vars,
    run: RUN,
    ...(chat && { conversation: objectOf({ id: STRING, messages: listOf(MESSAGE), state }) }),
  };
}

/** The fields that a root name has, given as its type or as a set of names. */
export type RootNames = Type | { has(name: string): boolean };

const BARE_PATH = /^(input|steps|vars|event)\.([\p{L}\p{Nd}_]+)(\??\.[\p{L}\p{Nd}_]+)*$/u;

/**
 * Reports a string such as `to: input.email`, where the author forgot `${{ }}` and the plain text would be sent. It is
 * not reported if the root has no such field, since `input.csv` may well be a file name.
 */
export function reportBarePaths(
  { origins, report }: CatalogContext,
  expr: Expr,
  getRoots: () => Record<string, RootNames>,
): void {
  visitExpr(expr, (node) => {
    const [text, root, name] =
      (node.t === 'literal' && typeof node.value === 'string' && BARE_PATH.exec(node.value)) || [];
    if (!root || !name || !declares(getRoots()[root], name) || origins.of(node).span) return;
    report({
      code: 'invalid-expression',
      at: origins.of(origins.markRejected(node)),
      message: `Without \`\${{ }}\` this is the plain text "${text}".`,
      hint: `Write \`\${{ ${text} }}\`. If the text is meant, write \`\${{ '${text}' }}\`.`,
    });
  });
}

function declares(root: RootNames | undefined, name: string): boolean {
  if (!root) return false;
  if ('has' in root) return root.has(name);
  return membersOf(root).some((member) => member.kind === 'object' && member.fields.has(name));
}
