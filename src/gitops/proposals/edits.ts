// Applies the edits of a proposal to the catalog's YAML files, in memory. An edit sets a variable, sets a field of a
// step, or reorders a list of steps.
import { discoverFiles } from '../../compiler/index.ts';
import { canonicalJson } from '../../expr/value.ts';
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

/** Where a new field is inserted: after the first of these fields that the step has. Any other field goes last. */
const INSERT_AFTER: Record<string, string[]> = { enabled: ['id'], if: ['enabled', 'id'], weight: ['id'] };

/** Returns a function that finds the file of a definition. It does not find the definitions of packs. */
export function definitionFileFinder(tree: SourceTree): (definition: Ref) => string | undefined {
  const { definitions } = discoverFiles(tree, () => {});
  return ({ kind, name }) =>
    definitions.find((file) => file.kind === kind && file.name === name.normalize('NFC'))?.file;
}

/** Lists the variables in tenon.yaml, and each environment's overrides. */
export function variablesOf(tree: SourceTree): EditableVariable[] {
  const root = new YamlEditor(tree).itemAt({ file: SETTINGS_FILE, path: [] });
  const variablesIn = (item: YamlItem | undefined, environment?: string): EditableVariable[] =>
    [...(fieldsOf(item) ?? [])].map(([variable, value]) => ({
      variable,
      environment,
      text: toYamlText(itemToJson(value)),
    }));
  const environments = [...(fieldsOf(itemAt(root, ['environments'])) ?? [])];
  return [...variablesIn(itemAt(root, ['vars'])), ...environments.flatMap(([name, item]) => variablesIn(item, name))];
}

type AppliedEdits = { changes: FileChange[] } & Pick<Preview, 'rejected' | 'merged'>;

/** Applies the edits one by one, so that a rejected edit does not affect the others. Nothing is written to disk. */
export function applyEdits(base: SourceTree, edits: Edit[]): AppliedEdits {
  const fileOf = definitionFileFinder(base);
  const committed = new YamlEditor(base);
  const changes = new Map<string, FileChange>();
  const rejected: Preview['rejected'] = [];
  const merged: Preview['merged'] = [];
  for (const [index, requested] of edits.entries()) {
    try {
      const file = 'variable' in requested ? SETTINGS_FILE : (fileOf(requested) ?? throwUnknownDefinition(requested));
      const edit = rebaseEdit(requested, committed, file);
      if (canonicalJson(edit) !== canonicalJson(requested)) merged.push({ edit: index, result: edit });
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

function throwUnknownDefinition({ kind, name }: Ref): never {
  throw new UserError(`The commit has no ${kind} \`${name}\`.`);
}

function rebaseEdit(edit: Edit, editor: YamlEditor, file: string): Edit {
  if ('variable' in edit) return rebaseVariableEdit(edit, variableMapping(editor, edit).get(edit.variable) as YamlItem);
  if ('order' in edit) return rebaseOrderEdit(edit, allYamlSteps(editor.itemAt({ file, path: [] })));
  return rebaseFieldEdit(edit, findStep(editor, file, edit.step));
}

function changesOf(edit: Edit, editor: YamlEditor, file: string): FileChange[] {
  if ('order' in edit) return [reorderSteps(editor, file, findStep(editor, file, edit.order[0]), edit)];
  if ('variable' in edit) setVariable(editor, edit);
  else setField(findStep(editor, file, edit.step), edit);
  return editor.changes();
}

function findStep(editor: YamlEditor, file: string, id: string | undefined): YamlStep {
  const step = allYamlSteps(editor.itemAt({ file, path: [] })).find((step) => step.id === id);
  if (!step) throw new UserError(`${file} has no step \`${id}\`.`);
  return step;
}

function reorderSteps(editor: YamlEditor, file: string, { id, path }: YamlStep, { order }: OrderEdit): FileChange {
  const ids = asItemList(editor.itemAt({ file, path })).map(stepIdOf);
  const positions = new Map(ids.map((stepId, index) => [stepId, index]));
  if (order.length !== ids.length || new Set(order.filter((stepId) => positions.has(stepId))).size !== ids.length)
    throw new UserError(`The new order must name each step of the list of \`${id}\` once: ${ids.join(', ')}.`);
  return editor.reorderList(
    { file, path },
    order.map((stepId) => positions.get(stepId) as number),
  );
}

function setField({ id, item, path }: YamlStep, { field, text }: FieldEdit): void {
  const allowed = editableFields(item, path.at(-1));
  const keys = field.split('.');
  const [key, parent] = [keys.pop() as string, itemAt(item, keys)];
  const fields = fieldsOf(parent);
  if (!allowed.includes(field) || !parent || !fields)
    throw new UserError(`Of step \`${id}\`, these can be edited: ${allowed.join(', ')}.`);
  if (text.trim() === '') {
    parent.removedMembers = [fields.get(key) ?? []].flat();
    return void fields.delete(key);
  }
  const value = YAML_FIELDS.has(field) ? parseYamlInput(text) : text.trim();
  if (fields.has(key)) return void fields.set(key, withNewValue(fields.get(key), value));
  const earlier = INSERT_AFTER[key]?.find((name) => fields.has(name));
  insertFieldAfter(parent, earlier, key, toYamlItem(value));
}

function variableMapping(editor: YamlEditor, { variable, environment }: EditableVariable): Map<string, YamlItem> {
  const path = environment === undefined ? ['vars'] : ['environments', environment];
  const fields = fieldsOf(editor.itemAt({ file: SETTINGS_FILE, path }));
  if (!fields?.has(variable)) throw new UserError(`${SETTINGS_FILE} has no \`${[...path, variable].join('.')}\`.`);
  return fields;
}

function setVariable(editor: YamlEditor, edit: EditableVariable): void {
  const { variable, text } = edit;
  const fields = variableMapping(editor, edit);
  if (text.trim() === '') throw new UserError('A variable needs a value. Write `""` for empty text, or `null`.');
  fields.set(variable, withNewValue(fields.get(variable), parseYamlInput(text)));
}
