import type { Place } from '../compiler/diagnostics/finding.ts';
import { showExpr } from '../expr/show.ts';
import { type AgentAction, callableStepsOf } from '../plan/agent.ts';
import { refKey } from '../plan/reference.ts';
import { fieldsOf, type YamlItem } from '../yaml-edit/item.ts';
import type { MigrationContext } from './context.ts';

/** An agent that may already choose the successor just loses the old entry. Gives whether it did. */
export function dropOffer(
  job: MigrationContext,
  agent: AgentAction,
  entry: YamlItem,
  list: YamlItem,
  place: Place,
): boolean {
  const { successor } = job.request;
  if (!callableStepsOf(agent).some(({ action }) => refKey(action.target) === refKey(successor))) return false;
  if (fieldsOf(entry)?.has('with')) {
    job.ask('input', [], place, `is partly fixed here, and the agent also lists ${successor.name}. Keep one of them.`);
  } else if (Array.isArray(list.value)) list.value = list.value.filter((one) => one !== entry);
  return true;
}

/** Only whole arguments are fixed, so a field that moves between them could pass to the model or be taken from it. */
export function keepFixed(job: MigrationContext, before: string[], after: string[], place: Place): void {
  for (const { from, to } of job.mappings.input.moves) {
    const wasFixed = before.includes(from[0] as string);
    if (!to || wasFixed === after.includes(to[0] as string)) continue;
    const fate = wasFixed
      ? 'would pass to the model'
      : `would be taken from the model, since ${to[0]} is fixed as a whole`;
    job.ask('input', from, place, `${fate}. Move this entry by hand.`);
  }
}

export function noteMentions(job: MigrationContext, agent: AgentAction): void {
  for (const text of [agent.instructions, agent.prompt, ...(agent.constraints ?? [])]) {
    if (
      !text ||
      !showExpr(text)
        .split(/[^\p{L}\p{N}_-]+/u)
        .includes(job.old.name)
    )
      continue;
    job.notes.add(`${job.where(job.compilation.origins.of(text))} names ${job.old.name} in text for the model.`);
  }
}
