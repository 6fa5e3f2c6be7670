// Rewrites the references to the old definition: calls, entries in agents' lists, `extends` and `deprecated.allow`.

import type { Place } from '../compiler/index.ts';
import { childPlace } from '../compiler/index.ts';
import { showExpr } from '../expr/show.ts';
import { canonicalJson } from '../expr/value.ts';
import { type AgentAction, callableStepsOf, isHandoff } from '../plan/agent.ts';
import { callsOf, type StepCall } from '../plan/call-graph.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import type { Step } from '../plan/step.ts';
import { annotationOf, hasKind, type Type } from '../types/index.ts';
import {
  asItemList,
  fieldsOf,
  insertFieldAfter,
  itemAt,
  setText,
  toYamlItem,
  type YamlItem,
} from '../yaml-edit/item.ts';
import type { MigrationContext } from './context.ts';
import { containerOf, type FieldPath, showField, typeAt } from './fields.ts';
import { parseSetOptions } from './options.ts';
import { reshape, setFieldAt } from './reshape.ts';

/** Points each call at the replacement, and moves its arguments to their new fields. */
export function rewriteCalls(context: MigrationContext): void {
  const { origins } = context.compilation;
  const { input, output } = context.mappings;
  const fixedArguments = parseSetOptions(context.request.sets, input);
  // All calls are located before any is edited, because an edit may shift the paths of the others.
  const sites = context.calls.map((call) => {
    const place = origins.of(call.target);
    const entry = origins.of(call.step);
    const [name, written, list] = [place, entry, parentOf(entry)].map((place) => context.files.itemAt(place)) as [
      YamlItem,
      YamlItem,
      YamlItem,
    ];
    return { call, place, name, written, list };
  });
  const incomplete: [YamlItem, Place][] = [];
  // An inherited step counts as a call in each skill that inherits it, but it is written only once.
  for (const { call, place, name, written, list } of new Map(sites.map((site) => [site.name, site])).values()) {
    const agent = context.agentOf(call);
    if (agent) noteMentions(context, agent);
    if (agent && dropRedundantOffer(context, agent, call.step, written, list, place)) continue;
    if (agent && isHandoff(agent, call.step) && output.changesShape([])) {
      context.ask(
        'output',
        [],
        place,
        "changes its shape, and is this agent's answer after a handoff. Move this entry by hand.",
      );
    }
    if (written === name && fixedArguments.length > 0) {
      const entry = toYamlItem({ [call.target.kind]: context.request.replacement.name });
      list.value = asItemList(list).map((item) => (item === name ? entry : item));
      moveArguments(entry, place, call, agent !== undefined);
      continue;
    }
    setText(name, context.request.replacement.name);
    if (call.step.expect !== undefined && output.changesShape([]))
      context.ask(
        'output',
        [],
        place,
        'changes its shape, and this step has an `expect` for the old one. Remove it first.',
      );
    if (fieldsOf(written)) moveArguments(written, place, call, agent !== undefined);
  }

  function moveArguments(written: YamlItem, place: Place, { target }: StepCall, isOffer: boolean): void {
    const args = itemAt(written, ['with']) ?? toYamlItem({});
    const before = [...(fieldsOf(args)?.keys() ?? [])];
    if (!isOffer) noteDefaults(context, args, place);
    reshape(args, input, (path) => context.askForMapping('input', path, place));
    const fields = fieldsOf(args);
    if (!fields) return;
    for (const { path, value } of fixedArguments) if (!itemAt(args, path)) setFieldAt(fields, path, toYamlItem(value));
    if (fields.size > 0 && !itemAt(written, ['with'])) insertFieldAfter(written, target.kind, 'with', args);
    if (isOffer) checkFixedArguments(context, before, [...fields.keys()], place);
    else incomplete.push([args, place]);
  }

  // An open question may be about the very field that is missing, so missing fields are reported only when no question
  // is open.
  if (context.questions.size === 0)
    for (const [args, place] of incomplete) askForMissing(context, args, input.after, [], place);
}

function parentOf({ file, path }: Place): Place {
  return { file, path: path.slice(0, -1) };
}

/** Asks for a value for each required field of the new input that the call does not pass. */
function askForMissing(
  context: MigrationContext,
  item: YamlItem | undefined,
  type: Type,
  path: FieldPath,
  place: Place,
): void {
  const object = containerOf(type);
  if (!item && hasKind(type, 'absent')) return;
  if (object?.kind === 'object' && object.fields.size > 0 && (!item || fieldsOf(item))) {
    for (const [name, field] of object.fields)
      askForMissing(context, itemAt(item, [name]), field, [...path, name], place);
  } else if (!item) {
    const flags = `--set ${showField(path)}=VALUE, or --map OLD=${showField(path)}`;
    context.ask(
      'input',
      path,
      place,
      `is required by ${context.request.replacement.name}, and nothing fills it. Give ${flags}.`,
    );
  }
}

/** Adds a note for each argument that the call leaves out and whose default differs in the replacement. */
function noteDefaults(context: MigrationContext, args: YamlItem, place: Place): void {
  const { before, after, moves } = context.mappings.input;
  for (const { from, to } of moves) {
    const [oldDefault, newDefault] = [typeAt(before, from), typeAt(after, to ?? [])].map(
      (type) => type && annotationOf(type, 'default'),
    );
    if (
      !to ||
      oldDefault === undefined ||
      canonicalJson(oldDefault) === canonicalJson(newDefault) ||
      itemAt(args, from)
    )
      continue;
    const wording = newDefault === undefined ? 'has no default' : `defaults to ${JSON.stringify(newDefault)}`;
    context.notes.add(
      `${context.locationOf(place)} leaves out ${showField(from)}, which defaulted to ${JSON.stringify(oldDefault)}; ${showField(to)} ${wording}.`,
    );
  }
}

/** Makes the skills that extend the old skill extend the replacement. */
export function rewriteExtends(context: MigrationContext): void {
  const { input, output } = context.mappings;
  for (const skill of context.derivedSkills) {
    const place = context.compilation.origins.of(skill.extends as Ref);
    const { name } = context.request.replacement;
    if (input.changesShape([]) || output.changesShape([])) {
      context.ask(
        'input',
        [],
        place,
        `or output has another shape in ${name}, and ${skill.name} extends ${context.old.name}. Move it by hand first.`,
      );
    }
    setText(context.files.itemAt(place) as YamlItem, name);
    context.notes.add(`${context.locationOf(place)} now inherits the card of ${name}.`);
  }
}

/** Removes from `deprecated.allow` the callers that will no longer call the old definition. */
export function pruneAllowedCallers(context: MigrationContext): void {
  const { plan, origins } = context.compilation;
  const { deprecated } = context.old;
  if (!deprecated?.allow || context.isInPack(deprecated)) return;
  const migratedCallers = new Set(context.calls.map(({ caller }) => caller));
  const isStillCaller = deprecated.allow.map((entry) => {
    const caller = plan.find(entry);
    if (caller?.kind === 'skill' && caller.extends?.name === context.old.name && context.old.kind === 'skill') {
      return !context.derivedSkills.includes(caller);
    }
    return (
      caller &&
      !migratedCallers.has(caller) &&
      callsOf(caller).some(({ target }) => refKey(target) === refKey(context.old))
    );
  });
  const list = context.files.itemAt(childPlace(origins.of(deprecated), 'allow'));
  if (!Array.isArray(list?.value)) return;
  list.value = list.value.filter((_, index) => isStillCaller[index]);
  if (list.value.length === 0) fieldsOf(context.files.itemAt(origins.of(deprecated)))?.delete('allow');
}

/**
 * If the agent already lists the replacement, removes its entry for the old definition. Returns whether the agent lists
 * the replacement.
 */
function dropRedundantOffer(
  context: MigrationContext,
  agent: AgentAction,
  offer: Step,
  entry: YamlItem,
  list: YamlItem,
  place: Place,
): boolean {
  const { replacement } = context.request;
  const listed = callableStepsOf(agent).find(({ action }) => refKey(action.target) === refKey(replacement));
  if (!listed) return false;
  if (isHandoff(agent, offer) !== isHandoff(agent, listed)) {
    context.ask(
      'input',
      [],
      place,
      `is listed beside ${replacement.name}, and only one of them has \`handoff\`. Keep one of them.`,
    );
  } else if (fieldsOf(entry)?.has('with')) {
    context.ask(
      'input',
      [],
      place,
      `is partly fixed here, and the agent also lists ${replacement.name}. Keep one of them.`,
    );
  } else if (Array.isArray(list.value)) list.value = list.value.filter((item) => item !== entry);
  return true;
}

/**
 * An agent's `with` fixes whole arguments, and the model fills in the others. This asks the user about any field that
 * would move from a fixed argument to a free one, or the other way.
 */
function checkFixedArguments(context: MigrationContext, before: string[], after: string[], place: Place): void {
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
function noteMentions(context: MigrationContext, agent: AgentAction): void {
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
