import { discoverFiles } from '../../compiler/parse/discover.ts';
import { canonical } from '../../expr/value.ts';
import type { Edit, EditableVariable, FieldEdit, OrderEdit, Preview } from '../../plan/proposal.ts';
import type { Ref } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { type FileChange, withChanges } from '../../source/changes.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { withNewValue } from '../../yaml-edit/assign.ts';
import { YamlEditor } from '../../yaml-edit/editor.ts';
import {
  asItemList,
  fieldsOf,
  insertFieldAfter,
  itemAt,
  itemToJson,
  toYamlItem,
  type YamlItem,
} from '../../yaml-edit/item.ts';
import { ConflictError, rebaseFieldEdit, rebaseOrderEdit, rebaseVariableEdit } from './rebase.ts';
import {
  allYamlSteps,
  editableFields,
  parseYamlInput,
  stepIdOf,
  toYamlText,
  YAML_FIELDS,
  type YamlStep,
} from './steps.ts';

/** The fields that a new one is written after, the nearest first. Any other goes last. */
const AFTER: Record<string, string[]> = { enabled: ['id'], if: ['enabled', 'id'], weight: ['id'] };

export function definitionFileFinder(tree: SourceTree): (definition: Ref) => string | undefined {
  const { definitions } = discoverFiles(tree, () => {});
  return ({ kind, name }) => definitions.find((one) => one.kind === kind && one.name === name.normalize('NFC'))?.file;
}

export function variablesOf(tree: SourceTree): EditableVariable[] {
  const root = new YamlEditor(tree).at({ file: SETTINGS_FILE, path: [] });
  const under = (item: YamlItem | undefined, environment?: string): EditableVariable[] =>
    [...(fieldsOf(item) ?? [])].map(([variable, value]) => ({
      variable,
      environment,
      text: toYamlText(itemToJson(value)),
    }));
  const environments = [...(fieldsOf(itemAt(root, ['environments'])) ?? [])];
  return [...under(itemAt(root, ['vars'])), ...environments.flatMap(([name, item]) => under(item, name))];
}

type Applied = { changes: FileChange[] } & Pick<Preview, 'rejected' | 'merged'>;

/** Makes the edits one by one, so that each stands or falls alone. Nothing is written. */
export function applyEdits(base: SourceTree, edits: Edit[]): Applied {
  const fileOf = definitionFileFinder(base);
  const committed = new YamlEditor(base);
  const changes = new Map<string, FileChange>();
  const rejected: Preview['rejected'] = [];
  const merged: Preview['merged'] = [];
  for (const [index, given] of edits.entries()) {
    try {
      const file = 'variable' in given ? SETTINGS_FILE : (fileOf(given) ?? missing(given));
      const edit = rebased(given, committed, file);
      if (canonical(edit) !== canonical(given)) merged.push({ edit: index, result: edit });
      for (const change of changesOf(edit, new YamlEditor(withChanges(base, [...changes.values()])), file))
        changes.set(change.path, { ...change, before: changes.get(change.path)?.before ?? change.before });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const conflict = error instanceof ConflictError && { conflict: error.conflict };
      rejected.push({ edit: index, message: error.message, ...conflict });
    }
  }
  return { changes: [...changes.values()].filter(({ before, after }) => before !== after), rejected, merged };
}

function missing({ kind, name }: Ref): never {
  throw new UserError(`The commit has no ${kind} \`${name}\`.`);
}

function rebased(edit: Edit, files: YamlEditor, file: string): Edit {
  if ('variable' in edit) return rebaseVariableEdit(edit, variablesAround(files, edit).get(edit.variable) as YamlItem);
  if ('order' in edit) return rebaseOrderEdit(edit, allYamlSteps(files.at({ file, path: [] })));
  return rebaseFieldEdit(edit, stepIn(files, file, edit.step));
}

function changesOf(edit: Edit, files: YamlEditor, file: string): FileChange[] {
  if ('order' in edit) return [reordered(files, file, stepIn(files, file, edit.order[0]), edit)];
  if ('variable' in edit) setVariable(files, edit);
  else setField(stepIn(files, file, edit.step), edit);
  return files.changes();
}

function stepIn(files: YamlEditor, file: string, id: string | undefined): YamlStep {
  const step = allYamlSteps(files.at({ file, path: [] })).find((one) => one.id === id);
  if (!step) throw new UserError(`${file} has no step \`${id}\`.`);
  return step;
}

function reordered(files: YamlEditor, file: string, { id, path }: YamlStep, { order }: OrderEdit): FileChange {
  const ids = asItemList(files.at({ file, path })).map(stepIdOf);
  const positions = new Map(ids.map((one, at) => [one, at]));
  if (order.length !== ids.length || new Set(order.filter((one) => positions.has(one))).size !== ids.length)
    throw new UserError(`The new order must name each step of the list of \`${id}\` once: ${ids.join(', ')}.`);
  return files.reordered(
    { file, path },
    order.map((one) => positions.get(one) as number),
  );
}

function setField({ id, item, path }: YamlStep, { field, text }: FieldEdit): void {
  const allowed = editableFields(item, path.at(-1));
  const keys = field.split('.');
  const [key, holder] = [keys.pop() as string, itemAt(item, keys)];
  const fields = fieldsOf(holder);
  if (!allowed.includes(field) || !holder || !fields)
    throw new UserError(`Of step \`${id}\`, these can be edited: ${allowed.join(', ')}.`);
  if (text.trim() === '') {
    holder.dropped = [fields.get(key) ?? []].flat();
    return void fields.delete(key);
  }
  const value = YAML_FIELDS.has(field) ? parseYamlInput(text) : text.trim();
  if (fields.has(key)) return void fields.set(key, withNewValue(fields.get(key), value));
  const earlier = AFTER[key]?.find((name) => fields.has(name));
  insertFieldAfter(holder, earlier, key, toYamlItem(value));
}

function variablesAround(files: YamlEditor, { variable, environment }: EditableVariable): Map<string, YamlItem> {
  const path = environment === undefined ? ['vars'] : ['environments', environment];
  const fields = fieldsOf(files.at({ file: SETTINGS_FILE, path }));
  if (!fields?.has(variable)) throw new UserError(`${SETTINGS_FILE} has no \`${[...path, variable].join('.')}\`.`);
  return fields;
}

function setVariable(files: YamlEditor, edit: EditableVariable): void {
  const { variable, text } = edit;
  const fields = variablesAround(files, edit);
  if (text.trim() === '') throw new UserError('A variable needs a value. Write `""` for empty text, or `null`.');
  fields.set(variable, withNewValue(fields.get(variable), parseYamlInput(text)));
}
