import { toolsetOf } from '../engine/agent/toolset.ts';
import { visitExpr } from '../expr/tree.ts';
import { isModelStep, type ModelStep, stepAt, stepsById } from '../plan/address.ts';
import { type CallableStep, fixedArgumentNames } from '../plan/agent.ts';
import { callsOf, type StepCall } from '../plan/call-graph.ts';
import type { Definition } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';
import { membersOf, type Type, typeOfSchema } from '../types/index.ts';
import {
  asItemList,
  fieldsOf,
  insertFieldAfter,
  itemAt,
  setText,
  toYamlItem,
  type YamlItem,
} from '../yaml-edit/item.ts';
import { allExpressions, type MigrationContext } from './context.ts';
import { typeAt } from './fields.ts';
import { parseSetOptions } from './options.ts';
import { fillRequiredFields, reshape } from './reshape.ts';

const ignore = (): void => {};

/** Gives mocked results, expected arguments and expected outputs the new shape. */
export function rewriteTests(job: MigrationContext): void {
  const { plan, tests } = job.compilation;
  const calls = new Map(job.calls.map((call) => [call.step, call]));
  const users = new Set<Definition | undefined>(job.users);
  const results = resultTypes(job);
  for (const { file, kind, name } of tests) {
    const tested = plan.find({ kind, name });
    if (!tested || !users.has(tested)) continue;
    const callAt = (address: string): StepCall | undefined => calls.get(stepAt(plan, tested, address) as Step);
    // What an agent may choose has the name of its tool for an id.
    const renamed = (address: string): string =>
      address.replace(/[^/.]+/g, (id, at: number) => {
        const call = callAt(address.slice(0, at) + id);
        return call && job.agentOf(call) ? job.request.successor.name : id;
      });
    for (const test of asItemList(job.files.at({ file, path: [] }))) {
      const [mocks, expect] = [itemAt(test, ['mocks']), itemAt(test, ['expect'])];
      for (const [address, mock] of fieldsOf(mocks) ?? []) {
        const step = stepAt(plan, tested, address);
        if (step && isModelStep(step)) rewriteTurns(job, step, asItemList(mock));
        for (const output of asItemList(mock).flatMap((one) => itemAt(one, ['output']) ?? [])) {
          if (callAt(address)) reshapeResult(job, output, [], true);
          else if (step) reshapeWithin(job, output, results.get(step), true);
        }
      }
      for (const [address, expected] of fieldsOf(itemAt(expect, ['calls'])) ?? []) {
        for (const one of callAt(address) ? asItemList(expected) : []) reshape(one, job.mappings.input, ignore);
      }
      const output = itemAt(expect, ['output']);
      if (output) reshapeWithin(job, output, job.compilation.typing.outputOf(tested), false);
      renameAddresses(test, renamed);
    }
  }
}

/** A scripted model proposes the successor, and gives what the agent leaves to it. */
function rewriteTurns(job: MigrationContext, { action }: ModelStep, turns: YamlItem[]): void {
  const { entries: choices } = toolsetOf(job.compilation.plan, action);
  const input = typeOfSchema(job.compilation.plan.find(job.request.successor)?.input ?? true, 'passed');
  for (const call of turns.flatMap((turn) => asItemList(itemAt(turn, ['calls'])))) {
    const [name, given = toYamlItem({})] = [itemAt(call, ['name']) as YamlItem, itemAt(call, ['with'])];
    const choice = choices.get(name.value as string);
    if (choice?.callee !== job.old) continue;
    setText(name, job.request.successor.name);
    reshape(given, job.mappings.input, ignore);
    const fields = fieldsOf(given);
    if (!fields || itemAt(call, ['unfit'])?.value) continue;
    fillRequiredFields(given, input);
    for (const fixed of fixedAfter(job, choice.step)) fields.delete(fixed);
    if (fields.size > 0 && !itemAt(call, ['with'])) insertFieldAfter(call, 'name', 'with', given);
  }
}

function fixedAfter({ mappings: { input }, request }: MigrationContext, offer: CallableStep): string[] {
  const fixed = fixedArgumentNames(offer);
  const moved = input.moves.flatMap(({ from, to }) => (to && fixed.includes(from[0] as string) ? [to] : []));
  return [...moved, ...parseSetOptions(request.sets, input).map(({ path }) => path)].map(([name]) => name as string);
}

function renameAddresses(test: YamlItem, renamed: (address: string) => string): void {
  for (const item of [itemAt(test, ['mocks']), itemAt(test, ['expect', 'calls']), itemAt(test, ['expect', 'told'])]) {
    const fields = fieldsOf(item);
    if (item && fields) item.value = new Map([...fields].map(([address, inner]) => [renamed(address), inner]));
  }
  const lists = [['ran'], ['skipped'], ['order'], ['error', 'step']];
  for (const item of lists.flatMap((path) => asItemList(itemAt(test, ['expect', ...path])))) {
    if (typeof item.value === 'string' && renamed(item.value) !== item.value) setText(item, renamed(item.value));
  }
}

/** What each step gives: a call by its contract, any other by what is read of it. */
function resultTypes(job: MigrationContext): Map<Step | undefined, Type | undefined> {
  const types = new Map<Step | undefined, Type | undefined>();
  for (const user of job.users) {
    const steps = stepsById(user);
    for (const expr of allExpressions(user)) {
      visitExpr(expr, (node) => node.t === 'step' && types.set(steps.get(node.id), job.typeOf(node)));
    }
    for (const { step, target } of callsOf(user)) types.set(step, job.compilation.typing.outputOf(target));
  }
  return types;
}

/** A mock must be a whole result; an expectation names only some fields. */
function reshapeResult(job: MigrationContext, item: YamlItem, part: string[], isWhole: boolean): void {
  const { output } = job.mappings;
  reshape(item, output, ignore, part);
  const schema = job.compilation.plan.find(job.request.successor)?.output;
  const type = typeAt(schema === undefined ? output.after : typeOfSchema(schema, 'passed'), output.placeOf(part) ?? []);
  if (isWhole && type) fillRequiredFields(item, type);
}

/** Finds the old result inside another value, by that value's type. */
function reshapeWithin(job: MigrationContext, item: YamlItem, type: Type | undefined, isWhole: boolean): void {
  const part = job.partOf(type);
  if (part) {
    reshapeResult(job, item, part, isWhole);
    return;
  }
  const members = type ? membersOf(type) : [];
  const [list, object] = [members.find((one) => one.kind === 'list'), members.find((one) => one.kind === 'object')];
  if (Array.isArray(item.value)) {
    for (const [at, inner] of item.value.entries())
      reshapeWithin(job, inner, list?.prefix?.[at] ?? list?.item, isWhole);
  }
  for (const [name, inner] of fieldsOf(item) ?? []) reshapeWithin(job, inner, object?.fields.get(name), isWhole);
}
