import { toolsetOf } from '../engine/agent/toolset.ts';
import { visitExpr } from '../expr/tree.ts';
import { isModelStep, type ModelStep, stepAt, stepsById } from '../plan/address.ts';
import { type CallableStep, fixedArgumentNames } from '../plan/agent.ts';
import { callsOf, type StepCall } from '../plan/call-graph.ts';
import { reachable } from '../plan/collections.ts';
import type { Definition } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';
import { membersOf, type Type, typeOfSchema } from '../types/index.ts';
import {
  asItemList,
  childItems,
  fieldsOf,
  insertFieldAfter,
  itemAt,
  type Splice,
  setText,
  toYamlItem,
  type YamlItem,
} from '../yaml-edit/item.ts';
import { allExpressions, type MigrationContext } from './context.ts';
import { typeAt } from './fields.ts';
import { parseSetOptions } from './options.ts';
import { fillRequiredFields, reshape } from './reshape.ts';

const ignore = (): void => {};
const NAME_COMPARISON = /(?<=\.name\s*[!=]==?\s*['"])[^'"]+/g;

/**
 * Rewrites the catalog's tests and evaluations, so that mocked results, expected arguments and expected outputs have
 * the new shape. A file of cases is not rewritten.
 */
export function rewriteTests(context: MigrationContext): void {
  const { plan, tests, evaluations } = context.compilation;
  const calls = new Map(context.calls.map((call) => [call.step, call]));
  const callers = new Set<Definition | undefined>(context.transitiveCallers);
  const results = resultTypes(context);
  for (const { file, kind, name } of [...tests, ...evaluations]) {
    const tested = plan.find({ kind, name });
    if (!tested || !callers.has(tested)) continue;
    const callAt = (address: string): StepCall | undefined => calls.get(stepAt(plan, tested, address) as Step);
    // A call that an agent may choose has its callee's name as its step id, so the id changes too.
    const renamed = (address: string): string =>
      address.replace(/[^/.]+/g, (id, index: number) => {
        const call = callAt(address.slice(0, index) + id);
        return call && context.agentOf(call) ? context.request.replacement.name : id;
      });
    const root = context.files.itemAt({ file, path: [] }) as YamlItem;
    renameInEvaluation(context, root);
    // An evaluation and each of its cases have mocks, as a test does.
    for (const test of [...asItemList(root), ...asItemList(itemAt(root, ['cases']))]) {
      const mocks = itemAt(test, ['mocks']);
      for (const [address, mock] of fieldsOf(mocks) ?? []) {
        const step = stepAt(plan, tested, address);
        if (step && isModelStep(step)) rewriteTurns(context, step, asItemList(mock));
        for (const output of asItemList(mock).flatMap((item) => itemAt(item, ['output']) ?? [])) {
          if (callAt(address)) reshapeResult(context, output, [], true);
          else if (step) reshapeWithin(context, output, results.get(step), true);
        }
      }
      for (const expect of expectationItems(test)) {
        for (const [address, expected] of fieldsOf(itemAt(expect, ['calls'])) ?? []) {
          for (const item of callAt(address) ? asItemList(expected) : []) reshape(item, context.mappings.input, ignore);
        }
        const output = itemAt(expect, ['output']);
        if (output) reshapeWithin(context, output, context.compilation.typing.outputOf(tested), false);
      }
      renameAddresses(test, renamed);
    }
  }
}

/** Scores know a call by its callee's name, as in `calls.some(call => call.name == 'refund')`. */
function renameInEvaluation({ old, request: { replacement } }: MigrationContext, evaluation: YamlItem): void {
  for (const tool of old.kind === 'tool' ? asItemList(itemAt(evaluation, ['live'])) : [])
    if (tool.value === old.name) setText(tool, replacement.name);
  for (const item of reachable(asItemList(itemAt(evaluation, ['scores'])), childItems)) {
    const found = typeof item.value === 'string' ? [...item.value.matchAll(NAME_COMPARISON)] : [];
    const splices = found
      .filter(([name]) => name === old.name)
      .map(({ index }): Splice => [index, index + old.name.length, replacement.name]);
    if (splices.length > 0) item.splices = splices;
  }
}

/** Rewrites a mocked model's turns to call the replacement, with only the arguments that the agent does not fix. */
function rewriteTurns(context: MigrationContext, { action }: ModelStep, turns: YamlItem[]): void {
  const { entries: choices } = toolsetOf(context.compilation.plan, action);
  const input = typeOfSchema(context.compilation.plan.find(context.request.replacement)?.input ?? true, 'passed');
  for (const call of turns.flatMap((turn) => asItemList(itemAt(turn, ['calls'])))) {
    const [name, args = toYamlItem({})] = [itemAt(call, ['name']) as YamlItem, itemAt(call, ['with'])];
    const choice = choices.get(name.value as string);
    if (choice?.callee !== context.old) continue;
    setText(name, context.request.replacement.name);
    reshape(args, context.mappings.input, ignore);
    const fields = fieldsOf(args);
    if (!fields || itemAt(call, ['unfit'])?.value) continue;
    fillRequiredFields(args, input);
    for (const fixed of newFixedNames(context, choice.step)) fields.delete(fixed);
    if (fields.size > 0 && !itemAt(call, ['with'])) insertFieldAfter(call, 'name', 'with', args);
  }
}

function newFixedNames({ mappings: { input }, request }: MigrationContext, offer: CallableStep): string[] {
  const fixed = fixedArgumentNames(offer);
  const moved = input.moves.flatMap(({ from, to }) => (to && fixed.includes(from[0] as string) ? [to] : []));
  return [...moved, ...parseSetOptions(request.sets, input).map(({ path }) => path)].map(([name]) => name as string);
}

/** The test's own `expect`, and those of its messages. */
function expectationItems(test: YamlItem): YamlItem[] {
  return [test, ...asItemList(itemAt(test, ['messages']))].flatMap((owner) => itemAt(owner, ['expect']) ?? []);
}

function renameAddresses(test: YamlItem, renamed: (address: string) => string): void {
  const expectedAt = (path: string[]): (YamlItem | undefined)[] =>
    expectationItems(test).map((one) => itemAt(one, path));
  for (const item of [itemAt(test, ['mocks']), ...expectedAt(['calls']), ...expectedAt(['told'])]) {
    const fields = fieldsOf(item);
    if (item && fields) item.value = new Map([...fields].map(([address, inner]) => [renamed(address), inner]));
  }
  const lists = [['ran'], ['skipped'], ['order'], ['error', 'step']];
  for (const item of lists.flatMap(expectedAt).flatMap((one) => asItemList(one))) {
    if (typeof item.value === 'string' && renamed(item.value) !== item.value) setText(item, renamed(item.value));
  }
}

/**
 * Returns the result type of each step. A call has its callee's output type, and any other step has the type of the
 * expressions that read it.
 */
function resultTypes(context: MigrationContext): Map<Step | undefined, Type | undefined> {
  const types = new Map<Step | undefined, Type | undefined>();
  for (const caller of context.transitiveCallers) {
    const steps = stepsById(caller);
    for (const expr of allExpressions(caller)) {
      visitExpr(expr, (node) => node.t === 'step' && types.set(steps.get(node.id), context.typeOf(node)));
    }
    for (const { step, target } of callsOf(caller)) types.set(step, context.compilation.typing.outputOf(target));
  }
  return types;
}

/**
 * A mock must be a complete result, so `isComplete` adds the missing required fields. An expectation may name only some
 * fields.
 */
function reshapeResult(context: MigrationContext, item: YamlItem, part: string[], isComplete: boolean): void {
  const { output } = context.mappings;
  reshape(item, output, ignore, part);
  const schema = context.compilation.plan.find(context.request.replacement)?.output;
  const type = typeAt(
    schema === undefined ? output.after : typeOfSchema(schema, 'passed'),
    output.newPathOf(part) ?? [],
  );
  if (isComplete && type) fillRequiredFields(item, type);
}

/** Reshapes each copy of the old result inside another value, which it finds by that value's type. */
function reshapeWithin(context: MigrationContext, item: YamlItem, type: Type | undefined, isComplete: boolean): void {
  const part = context.resultPathOfType(type);
  if (part) {
    reshapeResult(context, item, part, isComplete);
    return;
  }
  const members = type ? membersOf(type) : [];
  const [list, object] = [members.find((type) => type.kind === 'list'), members.find((type) => type.kind === 'object')];
  if (Array.isArray(item.value)) {
    for (const [index, inner] of item.value.entries())
      reshapeWithin(context, inner, list?.prefix?.[index] ?? list?.item, isComplete);
  }
  for (const [name, inner] of fieldsOf(item) ?? []) reshapeWithin(context, inner, object?.fields.get(name), isComplete);
}
