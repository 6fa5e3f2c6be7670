import { type Expr, visitExpr } from '../../expr/tree.ts';
import type { Definition } from '../../plan/definition.ts';
import { ERROR, membersOf, NULL, objectOf, orAbsent, STRING, type Type, UNKNOWN, unionOf } from '../../types/index.ts';
import { type CatalogContext, declaredType } from './context.ts';
import type { Unreadable } from './expression/index.ts';

const RUN = objectOf({ id: STRING, key: unionOf([STRING, NULL]), started_at: STRING, actor: STRING });

/** What `error` holds. */
export const ERROR_OBJECT = objectOf({ code: STRING, message: STRING, data: orAbsent(UNKNOWN) });

const unreadable = (message: string, hint?: string): Unreadable => ({ kind: 'unreadable', message, hint });
const ENVIRONMENT_HINT = "Read it in a tool's `http` or handler. A setting that is no secret can go under `vars`.";

/** Names that exist only in some places, and say which. */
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
    "It is set in a skill's `ensures` and an agent's `judge`. A step's result is `steps.ID`, in its own `undo` and `until` too.",
  ),
  event: unreadable('There is no `event` here.', 'It is set in a trigger, whose `with` makes the input from it.'),
  visits: unreadable('There is no `visits` here.', 'It is set in the steps under `states`.'),
};

/** The names that every expression of a definition starts with. */
export function rootTypesOf(
  { vars, origins }: CatalogContext,
  definition: Definition,
): Record<string, Type | Unreadable> {
  // A base may read an input that only the skills that extend it declare. It is checked again in each of them.
  const isOpen = definition.input === undefined && 'abstract' in definition;
  return {
    ...UNAVAILABLE_NAMES,
    input: isOpen ? ERROR : declaredType(definition.input, 'read', origins),
    vars,
    run: RUN,
  };
}

/** Its type, or the names in it. */
type RootNames = Type | { has(name: string): boolean };

const BARE_PATH = /^(input|steps|vars|event)\.([\p{L}\p{Nd}_]+)(\??\.[\p{L}\p{Nd}_]+)*$/u;

/** `to: input.email` is text, and would be sent as such. A name that the root lacks, as in `input.csv`, is left be. */
export function reportBarePaths(
  { origins, report }: CatalogContext,
  expr: Expr,
  roots: Record<string, RootNames>,
): void {
  visitExpr(expr, (node) => {
    const [text, root, name] =
      (node.t === 'literal' && typeof node.value === 'string' && BARE_PATH.exec(node.value)) || [];
    if (!root || !name || !declares(roots[root], name) || origins.of(node).span) return;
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
