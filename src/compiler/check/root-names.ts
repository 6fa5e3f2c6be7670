import type { Definition } from '../../plan/definition.ts';
import { ERROR, NULL, objectOf, orAbsent, STRING, type Type, UNKNOWN, unionOf } from '../../types/index.ts';
import type { CatalogContext } from './context.ts';
import type { Unreadable } from './expression/index.ts';
import { declaredType } from './typing.ts';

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
