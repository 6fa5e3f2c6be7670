import { isIdentifier, showExpr } from '../expr/show.ts';
import type { Expr } from '../expr/tree.ts';
import type { Json } from '../expr/value.ts';
import { stepsById } from '../plan/address.ts';
import type { Routine } from '../plan/definition.ts';
import { SKILL_STEPS_ID } from '../plan/step.ts';
import { allSteps } from '../plan/walk.ts';
import type { Type } from '../types/index.ts';
import { insertFieldAfter, toYamlItem } from '../yaml-edit/item.ts';
import type { MigrationContext } from './context.ts';
import { containerOf, type FieldPath, isNullable, LIST_ITEM } from './fields.ts';
import type { FieldMapping } from './mapping.ts';

/**
 * Where a whole object is passed to the old definition, or its whole result is passed on, writes it field by field.
 * That changes nothing yet, and leaves only single fields to move.
 */
export function expandWholeObjects(job: MigrationContext): void {
  for (const routine of job.users) {
    const work = stepsById(routine).get(SKILL_STEPS_ID)?.action;
    const { result, steps } = work?.kind === 'steps' ? work : routine.body;
    const passed = allSteps(routine).flatMap(({ action }) => {
      if (action.kind === 'return') return [action.value];
      return action.kind === 'call' && action.with ? [action.with] : [];
    });
    for (const expr of [...passed, ...(result ? [result] : [])]) spellResults(job, routine, expr);
    const last = job.calls.find(({ step }) => step === steps.at(-1))?.step;
    if (result || !last || last.if || last.disabled || last.forEach || !job.mappings.output.reshapes([])) continue;
    const fields = spell({ t: 'step', id: last.id }, job.mappings.output.before, job.mappings.output, []);
    const top = job.files.at({ file: job.compilation.origins.of(last).file, path: [] });
    if (top && fields !== undefined) insertFieldAfter(top, 'steps', 'result', toYamlItem(fields));
  }
  for (const { step } of job.calls)
    if (step.action.kind === 'call' && step.action.with) spellArguments(job, step.action.with, []);
}

/** The parts of a value that are written as YAML and not inside an expression. */
function writtenParts(job: MigrationContext, expr: Expr): [string, Expr][] | undefined {
  if (job.compilation.origins.of(expr).span) return undefined;
  if (expr.t === 'list') return expr.items.map((item) => [LIST_ITEM, item]);
  return expr.t === 'object'
    ? expr.entries.map(({ key, value }) => [typeof key === 'string' ? key : '', value])
    : undefined;
}

function spellResults(job: MigrationContext, routine: Routine, expr: Expr): void {
  const parts = writtenParts(job, expr);
  for (const [, inner] of parts ?? []) spellResults(job, routine, inner);
  const [part, type] = [parts ? undefined : job.partRead(expr, routine), job.typeOf(expr)];
  if (part && type?.kind === 'object' && job.mappings.output.reshapes(part))
    replace(job, expr, spell(expr, type, job.mappings.output, part));
}

function spellArguments(job: MigrationContext, expr: Expr, path: FieldPath): void {
  const { input } = job.mappings;
  const isSet = job.request.sets.length > 0 && path.length === 0;
  if ((!input.reshapes(path) && !isSet) || (expr.t === 'literal' && expr.value === null)) return;
  const place = job.compilation.origins.of(expr);
  const parts = writtenParts(job, expr);
  if (parts?.some(([name]) => name === ''))
    job.ask('input', path, place, 'has a computed key. Write its name out first.');
  for (const [name, inner] of parts ?? []) spellArguments(job, inner, [...path, name]);
  if (parts) return;
  const fields = spell(expr, job.typeOf(expr), input, path);
  if (fields === undefined)
    job.ask('input', path, place, 'is computed in one piece. Write it out field by field first.');
  replace(job, expr, fields);
}

function replace(job: MigrationContext, expr: Expr, fields: Json | undefined): void {
  const item = fields === undefined ? undefined : job.files.at(job.compilation.origins.of(expr));
  if (item) item.value = toYamlItem(fields as Json).value;
}

/** An object as YAML with an expression for each field, as deep as its shape changes. Undefined if it cannot be. */
function spell(expr: Expr, type: Type | undefined, mapping: FieldMapping, path: FieldPath): Json | undefined {
  const object = containerOf(type);
  if (object?.kind !== 'object' || isNullable(type) || (object.rest && object.rest.kind !== 'never')) return undefined;
  const entries: [string, Json][] = [];
  for (const [name, field] of object.fields) {
    const [read, inner] = [fieldOf(expr, name), [...path, name]];
    if (mapping.side === 'output' && mapping.of(inner)?.to === null) continue;
    const value = mapping.reshapes(inner) ? spell(read, field, mapping, inner) : `\${{ ${showExpr(read)} }}`;
    if (value === undefined) return undefined;
    entries.push([name, value]);
  }
  return Object.fromEntries(entries);
}

function fieldOf(object: Expr, name: string): Expr {
  const last =
    object.t === 'object' ? object.entries.findLast(({ key }) => key === name || typeof key !== 'string') : undefined;
  if (last?.key === name) return last.value;
  const spreads =
    object.t === 'object' ? object.entries.filter(({ key }) => key === name || typeof key !== 'string') : [];
  if (last && last.key === undefined && spreads.length === 1) return fieldOf(last.value, name);
  return isIdentifier(name)
    ? { t: 'member', object, name }
    : { t: 'index', object, index: { t: 'literal', value: name } };
}
