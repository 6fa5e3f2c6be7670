// Carries an edit over from the value that its author saw to the value that the commit has.
import type { Json } from '../../expr/value.ts';
import { groupBy } from '../../plan/collections.ts';
import type { Conflict, Edit, EditableVariable, FieldEdit, OrderEdit } from '../../plan/proposal.ts';
import { UserError } from '../../plan/user-error.ts';
import { itemToJson, type YamlItem } from '../../yaml-edit/item.ts';
import { mergeThreeWay } from './merge.ts';
import { fieldText, parseYamlInput, toYamlText, transitionTargets, YAML_FIELDS, type YamlStep } from './steps.ts';

export class ConflictError extends UserError {
  constructor(
    what: string,
    readonly conflict: Conflict,
  ) {
    super(`A newer commit has changed ${what} too, and the two changes cannot be merged.`);
  }
}

export function rebaseVariableEdit(edit: EditableVariable, current: YamlItem): EditableVariable {
  const { variable, environment } = edit;
  const what = `\`${variable}\`${environment === undefined ? '' : ` in \`${environment}\``}`;
  return rebasedText(edit, toYamlText(itemToJson(current)), true, what);
}

export function rebaseFieldEdit(edit: FieldEdit, { id, item }: YamlStep): FieldEdit {
  const { field, to, was } = edit;
  if (to === undefined)
    return rebasedText(edit, fieldText(item, field), YAML_FIELDS.has(field), `\`${field}\` of step \`${id}\``);
  // A transition has no id, and its number changes when one before it is added, removed or moved.
  const what = `the transition from \`${id}\` to \`${to}\``;
  const candidates = transitionTargets(item).flatMap((target, at) => (target === to ? `next.${at}.if` : []));
  const unchanged = candidates.filter((one) => was === undefined || fieldText(item, one) === was);
  const fitting = unchanged.length > 0 ? unchanged : candidates;
  const found = fitting.length === 1 ? fitting[0] : unchanged.find((one) => one === field);
  if (found) return rebasedText({ ...edit, field: found }, fieldText(item, found), false, what);
  throw new ConflictError(what, { mine: edit.text, theirs: candidates.map((one) => fieldText(item, one)).join('\n') });
}

export function rebaseOrderEdit(edit: OrderEdit, steps: YamlStep[]): OrderEdit {
  const { was, order } = edit;
  if (!was) return edit;
  const known = new Set(was);
  const lists = [...groupBy(steps, ({ path }) => path.join('.')).values()].map((list) => list.map(({ id }) => id));
  const shared = (ids: string[]): number => ids.filter((id) => known.has(id)).length;
  const [theirs] = lists.filter(shared).sort((a, b) => shared(b) - shared(a));
  if (!theirs) return edit;
  const { value, hasConflict } = mergeThreeWay(was, order, theirs);
  if (!hasConflict) return { ...edit, order: value as string[], was: theirs };
  // My order can be kept only among the steps that are still there. New ones stay in their places.
  const [present, ordered] = [new Set(theirs), new Set(order)];
  const remaining = order.filter((id) => present.has(id)).reverse();
  const kept = theirs.map((id) => (ordered.has(id) ? (remaining.pop() as string) : id));
  throw new ConflictError(`the list of steps with \`${theirs[0]}\``, {
    mine: order.join(', '),
    theirs: theirs.join(', '),
    override: { ...edit, order: kept, was: theirs },
  });
}

function rebasedText<T extends Exclude<Edit, OrderEdit>>(edit: T, theirs: string, isYaml: boolean, what: string): T {
  const { was, text } = edit;
  if (was === undefined || was === theirs) return edit;
  const read = (one: string): Json | undefined =>
    one.trim() ? (isYaml ? parseYamlInput(one) : one.trim()) : undefined;
  const { value, hasConflict } = mergeThreeWay(read(was), read(text), read(theirs));
  const rebased = { ...edit, was: theirs, text: value === undefined ? '' : isYaml ? toYamlText(value) : String(value) };
  if (hasConflict) throw new ConflictError(what, { mine: text, theirs, override: rebased });
  return rebased;
}
