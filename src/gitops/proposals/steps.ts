// Finds the steps in a definition's YAML, and says which of their fields a proposal may edit.

import { stringify } from 'yaml';
import type { Place } from '../../compiler/index.ts';
import { HOLDS_STEPS, parseYaml, STEP_KINDS } from '../../compiler/index.ts';
import type { Json } from '../../expr/value.ts';
import type { EditableStep, StepList } from '../../plan/proposal.ts';
import { KINDS } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { CommentTracker } from '../../yaml-edit/comments.ts';
import { asItemList, fieldsOf, itemAt, itemToJson, type YamlItem } from '../../yaml-edit/item.ts';

/** The keys of a definition or a step that hold a list of steps, in the order in which the lists run. */
const LIST_KEYS = ['requires', ...STEP_KINDS.filter((kind) => HOLDS_STEPS[kind]), 'ensures', 'rollback', 'finally'];
/**
 * The editable fields whose text is parsed as YAML. The others are conditions and durations, which are taken as plain
 * text.
 */
export const YAML_FIELDS = new Set(['enabled', 'weight', 'fallback']);

export interface YamlStep {
  id: string;
  item: YamlItem;
  /** The path of the list that contains the step. */
  path: Place['path'];
}

function listsIn(item: YamlItem | undefined): [key: string, steps: YamlItem[]][] {
  return LIST_KEYS.flatMap((key) => {
    const list = fieldsOf(item)?.get(key)?.value;
    return Array.isArray(list) ? [[key, list]] : [];
  });
}

export function stepIdOf(step: YamlItem): string {
  const id = itemAt(step, ['id'])?.value;
  return typeof id === 'string' ? id : '';
}

/** Lists the steps at any depth, each before the steps inside it. */
export function allYamlSteps(parent: YamlItem | undefined, parentPath: Place['path'] = []): YamlStep[] {
  return listsIn(parent).flatMap(([key, steps]) =>
    steps.flatMap((item, index) => [
      { id: stepIdOf(item), item, path: [...parentPath, key] },
      ...allYamlSteps(item, [...parentPath, key, index]),
    ]),
  );
}

/** Lists the fields of a step that may be edited, as dotted paths such as `repeat.until`. */
export function editableFields(step: YamlItem, listKey: unknown): string[] {
  const has = (key: string): boolean => itemAt(step, [key]) !== undefined;
  return [
    'enabled',
    'if',
    ...(has('check') ? ['check'] : []),
    ...(has('repeat') ? ['repeat.until'] : []),
    ...asItemList(itemAt(step, ['next'])).map((_, index) => `next.${index}.if`),
    ...(listKey === 'split' ? ['weight'] : []),
    'timeout',
    'fallback',
  ];
}

export function stepListsOf(parent: YamlItem | undefined): StepList[] {
  return listsIn(parent).map(([key, steps]) => ({ key, steps: steps.map((step) => editableStep(step, key)) }));
}

function editableStep(step: YamlItem, listKey: string): EditableStep {
  const kind = STEP_KINDS.find((key) => fieldsOf(step)?.has(key)) ?? 'value';
  const target = KINDS.some((candidate) => candidate === kind) ? itemAt(step, [kind])?.value : undefined;
  const fields = editableFields(step, listKey).map((field) => [field, fieldText(step, field)]);
  const transitions = transitionTargets(step);
  return {
    id: stepIdOf(step),
    kind,
    ...(typeof target === 'string' && { target }),
    fields: Object.fromEntries(fields),
    ...(transitions.length > 0 && { transitions }),
    lists: stepListsOf(step),
  };
}

/** Returns the text that is shown for editing a field, which is empty if the field is not set. */
export function fieldText(step: YamlItem, field: string): string {
  const item = itemAt(step, field.split('.'));
  const isText = typeof item?.value === 'string' && !YAML_FIELDS.has(field);
  return item ? (isText ? String(item.value).trim() : toYamlText(itemToJson(item))) : '';
}

/** Returns the target state of each transition of a state. */
export function transitionTargets(step: YamlItem): string[] {
  return asItemList(itemAt(step, ['next'])).map((transition) => fieldText(transition, 'to'));
}

/** Writes a value as YAML, with quotes wherever the compiler would find the plain form ambiguous. */
export function toYamlText(value: Json): string {
  const text = stringify(value, { lineWidth: 0, compat: 'yaml-1.1', aliasDuplicateObjects: false, blockQuote: false });
  return text.trimEnd();
}

/** Parses the YAML that a user typed for a field or a variable. */
export function parseYamlInput(text: string): Json {
  // Only the value is written to the file, so a comment would be lost.
  if (new CommentTracker(text).take(0, text.length).length > 0)
    throw new UserError('A comment cannot be added here. If the `#` is part of a text, put the text in quotes.');
  const { value = null, problems } = parseYaml(text.replaceAll('\r\n', '\n'));
  const [problem] = problems;
  if (problem) throw new UserError([problem.message, problem.hint].filter(Boolean).join(' '));
  return value;
}
