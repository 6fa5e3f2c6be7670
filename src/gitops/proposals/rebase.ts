// Rebases an edit onto a newer commit. An edit records the value that its author saw as `was`. If the commit has
// another value, the two changes are merged, or a `ConflictError` is thrown.
import type { Json } from '../../expr/value.ts';
import { groupBy } from '../../plan/collections.ts';
import type { Conflict, Edit, EditableVariable, FieldEdit, OrderEdit } from '../../plan/proposal.ts';
import { UserError } from '../../plan/user-error.ts';
import { itemToJson, type YamlItem } from '../../yaml-edit/item.ts';
import { mergeThreeWay } from './merge.ts';
import { fieldText, parseYamlInput, toYamlText, transitionTargets, YAML_FIELDS, type YamlStep } from './steps.ts';

export class ConflictError extends UserError {
  constructor(
    subject: string,
    readonly conflict: Conflict,
  ) {
    super(`A newer commit has changed ${subject} too, and the two changes cannot be merged.`);
  }
}

export function rebaseVariableEdit(edit: EditableVariable, current: YamlItem): EditableVariable {
  const { variable, environment } = edit;
  const subject = `\`${variable}\`${environment === undefined ? '' : ` in \`${environment}\``}`;
  return rebaseText(edit, toYamlText(itemToJson(current)), true, subject);
}

export function rebaseFieldEdit(edit: FieldEdit, { id, item }: YamlStep): FieldEdit {
  const { field, to, was } = edit;
  if (to === undefined)
    return rebaseText(edit, fieldText(item, field), YAML_FIELDS.has(field), `\`${field}\` of step \`${id}\``);
  // A transition has no id, and its index changes when an earlier one is added, removed or moved. It is therefore found
  // by its target state.
  const subject = `the transition from \`${id}\` to \`${to}\``;
  const candidates = transitionTargets(item).flatMap((target, index) => (target === to ? `next.${index}.if` : []));
  const unchanged = candidates.filter((candidate) => was === undefined || fieldText(item, candidate) === was);
  const matching = unchanged.length > 0 ? unchanged : candidates;
  const found = matching.length === 1 ? matching[0] : unchanged.find((candidate) => candidate === field);
  if (found) return rebaseText({ ...edit, field: found }, fieldText(item, found), false, subject);
  throw new ConflictError(subject, {
    mine: edit.text,
    theirs: candidates.map((candidate) => fieldText(item, candidate)).join('\n'),
  });
}

export function rebaseOrderEdit(edit: OrderEdit, steps: YamlStep[]): OrderEdit {
  const { was, order } = edit;
  if (!was) return edit;
  const known = new Set(was);
  const lists = [...groupBy(steps, ({ path }) => path.join('.')).values()].map((list) => list.map(({ id }) => id));
  const countShared = (ids: string[]): number => ids.filter((id) => known.has(id)).length;
  const [theirs] = lists.filter(countShared).sort((a, b) => countShared(b) - countShared(a));
  if (!theirs) return edit;
  const { value, hasConflict } = mergeThreeWay(was, order, theirs);
  if (!hasConflict) return { ...edit, order: value as string[], was: theirs };
  // The edit's order can be kept only among the steps that still exist. New steps stay in their positions.
  const [present, ordered] = [new Set(theirs), new Set(order)];
  const remaining = order.filter((id) => present.has(id)).reverse();
  const overridingOrder = theirs.map((id) => (ordered.has(id) ? (remaining.pop() as string) : id));
  throw new ConflictError(`the list of steps with \`${theirs[0]}\``, {
    mine: order.join(', '),
    theirs: theirs.join(', '),
    override: { ...edit, order: overridingOrder, was: theirs },
  });
}

function rebaseText<T extends Exclude<Edit, OrderEdit>>(edit: T, theirs: string, isYaml: boolean, subject: string): T {
  const { was, text } = edit;
  if (was === undefined || was === theirs) return edit;
  const parse = (typed: string): Json | undefined =>
    typed.trim() ? (isYaml ? parseYamlInput(typed) : typed.trim()) : undefined;
  const { value, hasConflict } = mergeThreeWay(parse(was), parse(text), parse(theirs));
  const rebased = { ...edit, was: theirs, text: value === undefined ? '' : isYaml ? toYamlText(value) : String(value) };
  if (hasConflict) throw new ConflictError(subject, { mine: text, theirs, override: rebased });
  return rebased;
}
