import { isIdentifier, showExpr } from '../expr/show.ts';
import type { Expr } from '../expr/tree.ts';
import type { Json } from '../expr/value.ts';
import { assertNever } from '../expr/value.ts';
import { stepsById } from '../plan/address.ts';
import { chatOf, type Routine } from '../plan/definition.ts';
import { SKILL_STEPS_ID, type Step } from '../plan/step.ts';
import { allSteps } from '../plan/walk.ts';
import type { Type } from '../types/index.ts';
import { insertFieldAfter, toYamlItem } from '../yaml-edit/item.ts';
import type { MigrationContext } from './context.ts';
import { containerOf, type FieldPath, isNullable, LIST_ITEM } from './fields.ts';
import type { FieldMapping } from './mapping.ts';

/**
 * The first pass of a migration. Wherever a whole object is passed to the old definition, or its whole result is passed
 * on, this writes it out field by field: `with: ${{ input }}` becomes `with: { to: "${{ input.to }}" }`. Behaviour
 * stays the same, and the second pass has only single fields to move.
 */
export function expandWholeObjects(context: MigrationContext): void {
  for (const routine of context.transitiveCallers) {
    const skillSteps = stepsById(routine).get(SKILL_STEPS_ID)?.action;
    const { result, steps } = skillSteps?.kind === 'steps' ? skillSteps : routine.body;
    const passed = [...allSteps(routine).flatMap(valuesPassedOn), result, chatOf(routine)?.remember];
    for (const expr of passed) if (expr) expandResults(context, routine, expr);
    const last = context.calls.find(({ step }) => step === steps.at(-1))?.step;
    if (result || !last || last.if || last.disabled || last.forEach || !context.mappings.output.changesShape([]))
      continue;
    const fields = expandObject(
      { t: 'step', id: last.id },
      context.mappings.output.before,
      context.mappings.output,
      [],
    );
    const root = context.files.itemAt({ file: context.compilation.origins.of(last).file, path: [] });
    if (root && fields !== undefined) insertFieldAfter(root, 'steps', 'result', toYamlItem(fields));
  }
  for (const { step } of context.calls)
    if (step.action.kind === 'call' && step.action.with) expandArguments(context, step.action.with, []);
}

/**
 * Returns the items or entries of a list or an object that is written as YAML. Returns undefined for anything inside
 * `${{ }}`.
 */
function yamlChildren(context: MigrationContext, expr: Expr): [string, Expr][] | undefined {
  if (context.compilation.origins.of(expr).span) return undefined;
  if (expr.t === 'list') return expr.items.map((item) => [LIST_ITEM, item]);
  return expr.t === 'object'
    ? expr.entries.map(({ key, value }) => [typeof key === 'string' ? key : '', value])
    : undefined;
}

/**
 * Returns the values that a step hands to a callee or a caller, which expect the old shape. Any other value stays in
 * the routine, where the reads of it are rewritten.
 */
function valuesPassedOn({ action }: Step): Expr[] {
  switch (action.kind) {
    case 'return':
      return [action.value];
    case 'call':
      return action.with ? [action.with] : [];
    case 'agent':
    case 'value':
    case 'steps':
    case 'parallel':
    case 'switch':
    case 'split':
    case 'states':
    case 'approval':
    case 'wait':
    case 'say':
    case 'sleep':
    case 'check':
      return [];
    default:
      return assertNever(action);
  }
}

function expandResults(context: MigrationContext, routine: Routine, expr: Expr): void {
  const parts = yamlChildren(context, expr);
  for (const [, inner] of parts ?? []) expandResults(context, routine, inner);
  const [part, type] = [parts ? undefined : context.resultPathOfExpr(expr, routine), context.typeOf(expr)];
  if (part && type?.kind === 'object' && context.mappings.output.changesShape(part))
    replace(context, expr, expandObject(expr, type, context.mappings.output, part));
}

function expandArguments(context: MigrationContext, expr: Expr, path: FieldPath): void {
  const { input } = context.mappings;
  const hasSetOption = context.request.sets.length > 0 && path.length === 0;
  if ((!input.changesShape(path) && !hasSetOption) || (expr.t === 'literal' && expr.value === null)) return;
  const place = context.compilation.origins.of(expr);
  const parts = yamlChildren(context, expr);
  if (parts?.some(([name]) => name === ''))
    context.ask('input', path, place, 'has a computed key. Write its name out first.');
  for (const [name, inner] of parts ?? []) expandArguments(context, inner, [...path, name]);
  if (parts) return;
  const fields = expandObject(expr, context.typeOf(expr), input, path);
  if (fields === undefined)
    context.ask('input', path, place, 'is computed in one piece. Write it out field by field first.');
  replace(context, expr, fields);
}

function replace(context: MigrationContext, expr: Expr, fields: Json | undefined): void {
  const item = fields === undefined ? undefined : context.files.itemAt(context.compilation.origins.of(expr));
  if (item) item.value = toYamlItem(fields as Json).value;
}

/**
 * Returns an object with one expression for each field, nested as deep as its shape changes. Returns undefined if the
 * fields are not all known.
 */
function expandObject(expr: Expr, type: Type | undefined, mapping: FieldMapping, path: FieldPath): Json | undefined {
  const object = containerOf(type);
  if (object?.kind !== 'object' || isNullable(type) || (object.rest && object.rest.kind !== 'never')) return undefined;
  const entries: [string, Json][] = [];
  for (const [name, field] of object.fields) {
    const [read, inner] = [fieldAccess(expr, name), [...path, name]];
    if (mapping.side === 'output' && mapping.moveOf(inner)?.to === null) continue;
    const value = mapping.changesShape(inner) ? expandObject(read, field, mapping, inner) : `\${{ ${showExpr(read)} }}`;
    if (value === undefined) return undefined;
    entries.push([name, value]);
  }
  return Object.fromEntries(entries);
}

function fieldAccess(object: Expr, name: string): Expr {
  const last =
    object.t === 'object' ? object.entries.findLast(({ key }) => key === name || typeof key !== 'string') : undefined;
  if (last?.key === name) return last.value;
  const spreads =
    object.t === 'object' ? object.entries.filter(({ key }) => key === name || typeof key !== 'string') : [];
  if (last && last.key === undefined && spreads.length === 1) return fieldAccess(last.value, name);
  return isIdentifier(name)
    ? { t: 'member', object, name }
    : { t: 'index', object, index: { t: 'literal', value: name } };
}
