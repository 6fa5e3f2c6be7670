// What a test can name in the definition that it is for.
import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import { childPlace } from '../../compiler/index.ts';
import { calleeOf, modelStepsOf, stepAt } from '../../plan/address.ts';
import { callableStepsOf } from '../../plan/agent.ts';
import type { Ref } from '../../plan/reference.ts';
import type { Step } from '../../plan/step.ts';
import { definitionsOf, type Named, stepsOf } from './named.ts';
import type { View } from './view.ts';

export function stepTested({ compilation, definition }: View, address: string): Step | undefined {
  return definition && stepAt(compilation.plan, definition, address);
}

/** The steps inside a call are reached as `call/id`. */
export function addressesOf(view: View, written: string, withModels = false): Named[] {
  const { compilation } = view;
  const end = written.lastIndexOf('/');
  const call = end > 0 ? stepTested(view, written.slice(0, end)) : undefined;
  const callee = call && calleeOf(compilation.plan, call);
  const [definition, prefix] =
    callee && callee.kind !== 'tool' ? [callee, written.slice(0, end + 1)] : [view.definition, ''];
  if (!definition) return [];
  const models = (withModels ? modelStepsOf(definition) : []).map(({ id, action }) => ({
    name: prefix + id,
    kind: Kinds.Reference,
    detail: `model ${action.model}`,
    target: childPlace(compilation.origins.of(action), 'model'),
  }));
  return [...stepsOf(compilation, definition, prefix), ...models];
}

export function armsAt(view: View, address: string): Named[] {
  const action = stepTested(view, address)?.action;
  return (action?.kind === 'split' ? action.steps : []).map((arm) => ({
    name: arm.id,
    kind: Kinds.Reference,
    target: childPlace(view.compilation.origins.of(arm), 'id'),
  }));
}

/** What the model at an address may call. */
export function offeredAt(view: View, address: string): Ref[] {
  const action = stepTested(view, address)?.action;
  return action?.kind === 'agent' ? callableStepsOf(action).map((offer) => offer.action.target) : [];
}

export function offersAt(view: View, address: string): Named[] {
  return offeredAt(view, address).flatMap(({ kind, name }) =>
    definitionsOf(view.compilation, kind).filter((one) => one.name === name),
  );
}
