import { toolsetOf } from '../engine/agent/toolset.ts';
import { visitExpr } from '../expr/tree.ts';
import { isModelStep, type ModelStep, stepAt, stepsById } from '../plan/address.ts';
import { type CallableStep, fixedArgumentNames } from '../plan/agent.ts';
import { callsOf, type StepCall } from '../plan/call-graph.ts';
import type { Definition } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';
import { membersOf, type Type, typeOfSchema } from '../types/index.ts';
import { fieldsOf, type Item, insertAfter, itemAt, itemOf, oneOrMany, setText } from '../yaml-edit/item.ts';
import { typeAt } from './fields.ts';
import { allExpressions, type Job } from './job.ts';
import { settingsOf } from './options.ts';
import { complete, reshape } from './reshape.ts';

const ignore = (): void => {};

/** Gives mocked results, expected arguments and expected outputs the new shape. */
export function rewriteTests(job: Job): void {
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
    for (const test of oneOrMany(job.files.at({ file, path: [] }))) {
      const [mocks, expect] = [itemAt(test, ['mocks']), itemAt(test, ['expect'])];
      for (const [address, mock] of fieldsOf(mocks) ?? []) {
        const step = stepAt(plan, tested, address);
        if (step && isModelStep(step)) rewriteTurns(job, step, oneOrMany(mock));
        for (const output of oneOrMany(mock).flatMap((one) => itemAt(one, ['output']) ?? [])) {
          if (callAt(address)) reshapeResult(job, output, [], true);
          else if (step) reshapeWithin(job, output, results.get(step), true);
        }
      }
      for (const [address, expected] of fieldsOf(itemAt(expect, ['calls'])) ?? []) {
        for (const one of callAt(address) ? oneOrMany(expected) : []) reshape(one, job.mappings.input, ignore);
      }
      const output = itemAt(expect, ['output']);
      if (output) reshapeWithin(job, output, job.compilation.typing.outputOf(tested), false);
      renameAddresses(test, renamed);
    }
  }
}

/** A scripted model proposes the successor, and gives what the agent leaves to it. */
function rewriteTurns(job: Job, { action }: ModelStep, turns: Item[]): void {
  const { choices } = toolsetOf(job.compilation.plan, action);
  const input = typeOfSchema(job.compilation.plan.find(job.request.successor)?.input ?? true, 'passed');
  for (const call of turns.flatMap((turn) => oneOrMany(itemAt(turn, ['calls'])))) {
    const [name, given = itemOf({})] = [itemAt(call, ['name']) as Item, itemAt(call, ['with'])];
    const choice = choices.get(name.value as string);
    if (choice?.callee !== job.old) continue;
    setText(name, job.request.successor.name);
    reshape(given, job.mappings.input, ignore);
    const fields = fieldsOf(given);
    if (!fields || itemAt(call, ['unfit'])?.value) continue;
    complete(given, input);
    for (const fixed of fixedAfter(job, choice.offer)) fields.delete(fixed);
    if (fields.size > 0 && !itemAt(call, ['with'])) insertAfter(call, 'name', 'with', given);
  }
}

function fixedAfter({ mappings: { input }, request }: Job, offer: CallableStep): string[] {
  const fixed = fixedArgumentNames(offer);
  const moved = input.moves.flatMap(({ from, to }) => (to && fixed.includes(from[0] as string) ? [to] : []));
  return [...moved, ...settingsOf(request.sets, input).map(({ path }) => path)].map(([name]) => name as string);
}

function renameAddresses(test: Item, renamed: (address: string) => string): void {
  for (const item of [itemAt(test, ['mocks']), itemAt(test, ['expect', 'calls']), itemAt(test, ['expect', 'told'])]) {
    const fields = fieldsOf(item);
    if (item && fields) item.value = new Map([...fields].map(([address, inner]) => [renamed(address), inner]));
  }
  const lists = [['ran'], ['skipped'], ['order'], ['error', 'step']];
  for (const item of lists.flatMap((path) => oneOrMany(itemAt(test, ['expect', ...path])))) {
    if (typeof item.value === 'string' && renamed(item.value) !== item.value) setText(item, renamed(item.value));
  }
}

/** What each step gives: a call by its contract, any other by what is read of it. */
function resultTypes(job: Job): Map<Step | undefined, Type | undefined> {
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
function reshapeResult(job: Job, item: Item, part: string[], isWhole: boolean): void {
  const { output } = job.mappings;
  reshape(item, output, ignore, part);
  const schema = job.compilation.plan.find(job.request.successor)?.output;
  const type = typeAt(schema === undefined ? output.after : typeOfSchema(schema, 'passed'), output.placeOf(part) ?? []);
  if (isWhole && type) complete(item, type);
}

/** Finds the old result inside another value, by that value's type. */
function reshapeWithin(job: Job, item: Item, type: Type | undefined, isWhole: boolean): void {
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
