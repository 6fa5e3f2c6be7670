import type { Place } from '../compiler/diagnostics/finding.ts';
import { showExpr } from '../expr/show.ts';
import { type AgentAction, callableStepsOf } from '../plan/agent.ts';
import { refKey } from '../plan/reference.ts';
import { fieldsOf, type YamlItem } from '../yaml-edit/item.ts';
import type { MigrationContext } from './context.ts';

/**
 * If the agent already lists the replacement, removes its entry for the old definition. Returns whether the agent lists
 * the replacement.
 */
export function dropRedundantOffer(
  context: MigrationContext,
  agent: AgentAction,
  entry: YamlItem,
  list: YamlItem,
  place: Place,
): boolean {
  const { successor: replacement } = context.request;
  if (!callableStepsOf(agent).some(({ action }) => refKey(action.target) === refKey(replacement))) return false;
  if (fieldsOf(entry)?.has('with')) {
    context.ask(
      'input',
      [],
      place,
      `is partly fixed here, and the agent also lists ${replacement.name}. Keep one of them.`,
    );
  } else if (Array.isArray(list.value)) list.value = list.value.filter((one) => one !== entry);
  return true;
}

/**
 * An agent's `with` fixes whole arguments, and the model fills in the others. This asks the user about any field that
 * would move from a fixed argument to a free one, or the other way.
 */
export function checkFixedArguments(context: MigrationContext, before: string[], after: string[], place: Place): void {
  for (const { from, to } of context.mappings.input.moves) {
    const wasFixed = before.includes(from[0] as string);
    if (!to || wasFixed === after.includes(to[0] as string)) continue;
    const consequence = wasFixed
      ? 'would pass to the model'
      : `would be taken from the model, since ${to[0]} is fixed as a whole`;
    context.ask('input', from, place, `${consequence}. Move this entry by hand.`);
  }
}

/** Adds a note for each text for the model that mentions the old definition's name, since prose is not rewritten. */
export function noteMentions(context: MigrationContext, agent: AgentAction): void {
  for (const text of [agent.instructions, agent.prompt, ...(agent.constraints ?? [])]) {
    if (
      !text ||
      !showExpr(text)
        .split(/[^\p{L}\p{N}_-]+/u)
        .includes(context.old.name)
    )
      continue;
    context.notes.add(
      `${context.locationOf(context.compilation.origins.of(text))} names ${context.old.name} in text for the model.`,
    );
  }
}
