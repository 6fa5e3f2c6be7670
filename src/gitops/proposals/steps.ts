// The steps of a file as they are written, and what of them a proposal may edit.
import { stringify } from 'yaml';
import type { Place } from '../../compiler/diagnostics/finding.ts';
import { STEP_KINDS } from '../../compiler/lower/placement.ts';
import { parseYaml } from '../../compiler/parse/yaml.ts';
import type { Json } from '../../expr/value.ts';
import type { EditableStep, StepList } from '../../plan/proposal.ts';
import { KINDS } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { Comments } from '../../yaml-edit/comments.ts';
import { fieldsOf, type Item, itemAt, jsonOf, oneOrMany } from '../../yaml-edit/item.ts';

const LIST_KEYS = ['requires', 'steps', 'parallel', 'switch', 'split', 'states', 'ensures', 'rollback', 'finally'];
/** The others are conditions and durations, which are taken as they are typed. */
export const YAML_FIELDS = new Set(['enabled', 'weight', 'fallback']);

export interface WrittenStep {
  id: string;
  item: Item;
  /** Of the list that it is in. */
  path: Place['path'];
}

function listsIn(item: Item | undefined): [key: string, steps: Item[]][] {
  return LIST_KEYS.flatMap((key) => {
    const list = fieldsOf(item)?.get(key)?.value;
    return Array.isArray(list) ? [[key, list]] : [];
  });
}

export function idOf(step: Item): string {
  const id = itemAt(step, ['id'])?.value;
  return typeof id === 'string' ? id : '';
}

/** At any depth, each before those inside it. */
export function writtenSteps(holder: Item | undefined, above: Place['path'] = []): WrittenStep[] {
  return listsIn(holder).flatMap(([key, steps]) =>
    steps.flatMap((item, at) => [
      { id: idOf(item), item, path: [...above, key] },
      ...writtenSteps(item, [...above, key, at]),
    ]),
  );
}

/** Each is a path with dots. */
export function editableFields(step: Item, listKey: unknown): string[] {
  const has = (key: string): boolean => itemAt(step, [key]) !== undefined;
  return [
    'enabled',
    'if',
    ...(has('check') ? ['check'] : []),
    ...(has('repeat') ? ['repeat.until'] : []),
    ...oneOrMany(itemAt(step, ['next'])).map((_, at) => `next.${at}.if`),
    ...(listKey === 'split' ? ['weight'] : []),
    'timeout',
    'fallback',
  ];
}

export function stepListsOf(holder: Item | undefined): StepList[] {
  return listsIn(holder).map(([key, steps]) => ({ key, steps: steps.map((step) => editableStep(step, key)) }));
}

function editableStep(step: Item, listKey: string): EditableStep {
  const kind = STEP_KINDS.find((key) => fieldsOf(step)?.has(key)) ?? 'value';
  const target = KINDS.some((one) => one === kind) ? itemAt(step, [kind])?.value : undefined;
  const fields = editableFields(step, listKey).map((field) => [field, textOf(step, field)]);
  const transitions = transitionsOf(step);
  return {
    id: idOf(step),
    kind,
    ...(typeof target === 'string' && { target }),
    fields: Object.fromEntries(fields),
    ...(transitions.length > 0 && { transitions }),
    lists: stepListsOf(step),
  };
}

/** A field as it is shown for editing. Empty if it is not set. */
export function textOf(step: Item, field: string): string {
  const item = itemAt(step, field.split('.'));
  const isText = typeof item?.value === 'string' && !YAML_FIELDS.has(field);
  return item ? (isText ? String(item.value).trim() : asYaml(jsonOf(item))) : '';
}

/** Where each transition of a state leads. */
export function transitionsOf(step: Item): string[] {
  return oneOrMany(itemAt(step, ['next'])).map((transition) => textOf(transition, 'to'));
}

/** Quoted wherever the compiler would find the plain form ambiguous. */
export function asYaml(value: Json): string {
  const text = stringify(value, { lineWidth: 0, compat: 'yaml-1.1', aliasDuplicateObjects: false, blockQuote: false });
  return text.trimEnd();
}

export function typedValue(text: string): Json {
  // Only the value reaches the file, so a comment would be lost.
  if (new Comments(text).take(0, text.length).length > 0)
    throw new UserError('A comment cannot be added here. If the `#` is part of a text, put the text in quotes.');
  const { value = null, problems } = parseYaml(text.replaceAll('\r\n', '\n'));
  const [problem] = problems;
  if (problem) throw new UserError([problem.message, problem.hint].filter(Boolean).join(' '));
  return value;
}
