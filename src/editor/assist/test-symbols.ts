// Lists what a test can name in the definition that it tests: steps, the arms of a split and the tools of an agent.
import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import { childPlace } from '../../compiler/index.ts';
import { calleeOf, modelStepsOf, stepAt } from '../../plan/address.ts';
import { callableStepsOf } from '../../plan/agent.ts';
import type { Ref } from '../../plan/reference.ts';
import type { Step } from '../../plan/step.ts';
import type { FileView, Path } from './file-view.ts';
import { type CatalogSymbol, definitionsOf, stepsOf } from './symbols.ts';

export function testedStepAt({ compilation, tested }: FileView, address: string): Step | undefined {
  return tested && stepAt(compilation.plan, tested, address);
}

/** The address of the step whose mock is at this path. */
export function mockedAddress(path: Path): string {
  return String(path[path.indexOf('mocks') + 1]);
}

/** The step addresses that can complete `written`. A step inside a called definition has the address `call/id`. */
export function addressesOf(view: FileView, written: string, withModels = false): CatalogSymbol[] {
  const { compilation } = view;
  const end = written.lastIndexOf('/');
  const call = end > 0 ? testedStepAt(view, written.slice(0, end)) : undefined;
  const callee = call && calleeOf(compilation.plan, call);
  const [definition, prefix] =
    callee && callee.kind !== 'tool' ? [callee, written.slice(0, end + 1)] : [view.tested, ''];
  if (!definition) return [];
  const models = (withModels ? modelStepsOf(definition) : []).map(({ id, action }) => ({
    name: prefix + id,
    kind: Kinds.Reference,
    detail: `model ${action.model}`,
    target: childPlace(compilation.origins.of(action), 'model'),
  }));
  return [...stepsOf(compilation, definition, prefix), ...models];
}

export function armsAt(view: FileView, address: string): CatalogSymbol[] {
  const action = testedStepAt(view, address)?.action;
  return (action?.kind === 'split' ? action.steps : []).map((arm) => ({
    name: arm.id,
    kind: Kinds.Reference,
    target: childPlace(view.compilation.origins.of(arm), 'id'),
  }));
}

/** The definitions that the agent step at an address may call. */
export function callablesAt(view: FileView, address: string): Ref[] {
  const action = testedStepAt(view, address)?.action;
  return action?.kind === 'agent' ? callableStepsOf(action).map((callable) => callable.action.target) : [];
}

export function callableSymbolsAt(view: FileView, address: string): CatalogSymbol[] {
  return callablesAt(view, address).flatMap(({ kind, name }) =>
    definitionsOf(view.compilation, kind).filter((one) => one.name === name),
  );
}
