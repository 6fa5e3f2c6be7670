import { childPlace, type Place } from '../compiler/diagnostics/finding.ts';
import { canonical } from '../expr/value.ts';
import { callsOf, type StepCall } from '../plan/call-graph.ts';
import { type Ref, refKey } from '../plan/reference.ts';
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
import { dropOffer, keepFixed, noteMentions } from './agents.ts';
import type { MigrationContext } from './context.ts';
import { containerOf, type FieldPath, showField, typeAt } from './fields.ts';
import { parseSetOptions } from './options.ts';
import { reshape, setFieldAt } from './reshape.ts';

/** Points each call at the successor, with its arguments in their new places. */
export function rewriteCalls(job: MigrationContext): void {
  const { origins } = job.compilation;
  const { input, output } = job.mappings;
  const settings = parseSetOptions(job.request.sets, input);
  // All are found before any is changed, since a change may shift the places of the others.
  const sites = job.calls.map((call) => {
    const place = origins.of(call.target);
    const entry = origins.of(call.step);
    const [name, written, list] = [place, entry, parentOf(entry)].map((at) => job.files.at(at)) as [
      YamlItem,
      YamlItem,
      YamlItem,
    ];
    return { call, place, name, written, list };
  });
  const incomplete: [YamlItem, Place][] = [];
  // A step that skills inherit is a call of each, and is written once.
  for (const { call, place, name, written, list } of new Map(sites.map((site) => [site.name, site])).values()) {
    const agent = job.agentOf(call);
    if (agent) noteMentions(job, agent);
    if (agent && dropOffer(job, agent, written, list, place)) continue;
    if (written === name && settings.length > 0) {
      const entry = toYamlItem({ [call.target.kind]: job.request.successor.name });
      list.value = asItemList(list).map((one) => (one === name ? entry : one));
      moveArguments(entry, place, call, agent !== undefined);
      continue;
    }
    setText(name, job.request.successor.name);
    if (call.step.expect !== undefined && output.reshapes([]))
      job.ask(
        'output',
        [],
        place,
        'changes its shape, and this step has an `expect` for the old one. Remove it first.',
      );
    if (fieldsOf(written)) moveArguments(written, place, call, agent !== undefined);
  }

  function moveArguments(written: YamlItem, place: Place, { target }: StepCall, isOffer: boolean): void {
    const given = itemAt(written, ['with']) ?? toYamlItem({});
    const before = [...(fieldsOf(given)?.keys() ?? [])];
    if (!isOffer) noteDefaults(job, given, place);
    reshape(given, input, (path) => job.askPlace('input', path, place));
    const fields = fieldsOf(given);
    if (!fields) return;
    for (const { path, value } of settings) if (!itemAt(given, path)) setFieldAt(fields, path, toYamlItem(value));
    if (fields.size > 0 && !itemAt(written, ['with'])) insertFieldAfter(written, target.kind, 'with', given);
    if (isOffer) keepFixed(job, before, [...fields.keys()], place);
    else incomplete.push([given, place]);
  }

  // What is missing may be just what an open question is about.
  if (job.questions.size === 0) for (const [given, at] of incomplete) askForMissing(job, given, input.after, [], at);
}

function parentOf({ file, path }: Place): Place {
  return { file, path: path.slice(0, -1) };
}

function askForMissing(
  job: MigrationContext,
  item: YamlItem | undefined,
  type: Type,
  path: FieldPath,
  place: Place,
): void {
  const object = containerOf(type);
  if (!item && hasKind(type, 'absent')) return;
  if (object?.kind === 'object' && object.fields.size > 0 && (!item || fieldsOf(item))) {
    for (const [name, field] of object.fields) askForMissing(job, itemAt(item, [name]), field, [...path, name], place);
  } else if (!item) {
    const flags = `--set ${showField(path)}=VALUE, or --map OLD=${showField(path)}`;
    job.ask('input', path, place, `is required by ${job.request.successor.name}, and nothing fills it. Give ${flags}.`);
  }
}

function noteDefaults(job: MigrationContext, given: YamlItem, place: Place): void {
  const { before, after, moves } = job.mappings.input;
  for (const { from, to } of moves) {
    const [was, is] = [typeAt(before, from), typeAt(after, to ?? [])].map(
      (type) => type && annotationOf(type, 'default'),
    );
    if (!to || was === undefined || canonical(was) === canonical(is) || itemAt(given, from)) continue;
    const now = is === undefined ? 'has no default' : `defaults to ${JSON.stringify(is)}`;
    job.notes.add(
      `${job.where(place)} leaves out ${showField(from)}, which defaulted to ${JSON.stringify(was)}; ${showField(to)} ${now}.`,
    );
  }
}

/** What extends the old skill extends its successor from now on. */
export function rewriteExtends(job: MigrationContext): void {
  const { input, output } = job.mappings;
  for (const heir of job.heirs) {
    const place = job.compilation.origins.of(heir.extends as Ref);
    const { name } = job.request.successor;
    if (input.reshapes([]) || output.reshapes([])) {
      job.ask(
        'input',
        [],
        place,
        `or output has another shape in ${name}, and ${heir.name} extends ${job.old.name}. Move it by hand first.`,
      );
    }
    setText(job.files.at(place) as YamlItem, name);
    job.notes.add(`${job.where(place)} now inherits the card of ${name}.`);
  }
}

/** Takes off `deprecated.allow` whoever will no longer call it. */
export function pruneAllowedCallers(job: MigrationContext): void {
  const { plan, origins } = job.compilation;
  const { deprecated } = job.old;
  if (!deprecated?.allow || job.isInPack(deprecated)) return;
  const moved = new Set(job.calls.map(({ caller }) => caller));
  const stays = deprecated.allow.map((entry) => {
    const caller = plan.find(entry);
    if (caller?.kind === 'skill' && caller.extends?.name === job.old.name && job.old.kind === 'skill') {
      return !job.heirs.includes(caller);
    }
    return caller && !moved.has(caller) && callsOf(caller).some(({ target }) => refKey(target) === refKey(job.old));
  });
  const list = job.files.at(childPlace(origins.of(deprecated), 'allow'));
  if (!Array.isArray(list?.value)) return;
  list.value = list.value.filter((_, at) => stays[at]);
  if (list.value.length === 0) fieldsOf(job.files.at(origins.of(deprecated)))?.delete('allow');
}
