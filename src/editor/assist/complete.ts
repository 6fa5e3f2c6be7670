import { type CompletionItem, CompletionItemTag, CompletionItemKind as Kinds } from 'vscode-languageserver';
import { stringify } from 'yaml';
import type { SourceLocation } from '../../compiler/index.ts';
import { REQUIRED_PARENT_KEY, REQUIRED_SIBLING_KEYS, STEP_KINDS } from '../../compiler/index.ts';
import { isObject } from '../../expr/value.ts';
import { type RawStep, StepFormat } from '../../plan/format/step.ts';
import { literalOf, membersOf } from '../../types/index.ts';
import { about } from './about.ts';
import { completeExpression, type Offer } from './complete-expression.ts';
import { expectedAt } from './expected.ts';
import type { Named } from './named.ts';
import { MARK, probe } from './probe.ts';
import { namesOfKey, namesOfValue } from './roles.ts';
import { type Slot, slotAt } from './slot.ts';
import { typedInText, typedInValue } from './typed.ts';
import { isData, type Path, type Subject, View } from './view.ts';

export type Completion = CompletionItem & { replaces: SourceLocation; newText: string };

export async function complete(subject: Subject): Promise<Completion[]> {
  const offers = await offersAt(subject);
  const { file, cursor } = subject;
  const width = String(offers.length).length;
  return offers
    .filter(({ name }) => !name.includes(MARK))
    .map(
      (
        { name, kind, detail, about: documentation, isDeprecated, isRequired, newText, back, forth, filterText },
        at,
      ) => ({
        label: name,
        kind,
        detail,
        documentation: documentation?.(),
        tags: isDeprecated ? [CompletionItemTag.Deprecated] : undefined,
        sortText: `${isRequired ? 0 : isDeprecated ? 2 : 1}${String(at).padStart(width, '0')}`,
        filterText,
        newText,
        replaces: { file, line: cursor.line, column: Math.max(1, cursor.column - back), length: back + forth },
      }),
    );
}

async function offersAt(subject: Subject): Promise<Offer[]> {
  if (!isData(subject.file)) {
    const typed = typedInText(subject);
    return typed ? completeExpression(subject, typed) : [];
  }
  const found = probe(subject);
  if (!found) return [];
  const view = new View(subject.file, found.source, await subject.compile(found.source), subject.tree);
  const typed = typedInValue(view, found);
  if (typed) return completeExpression(subject, typed);

  const { before, after, isKey, isBare, node, path } = found;
  if (node.type?.startsWith('BLOCK')) return [];
  const slot = slotAt(view, path);
  const offer = (named: Named, newText: string): Offer => ({
    ...named,
    newText,
    back: before.length,
    forth: after.length,
  });
  const quoted = ({ name }: Named): string =>
    node.type === 'PLAIN' ? stringify(name, { lineWidth: 0 }).trimEnd() : name;
  const values = (): Offer[] => [
    ...constantsOf(view, slot).map((value) => {
      const named = { name: String(value), kind: Kinds.EnumMember };
      return offer(named, typeof value === 'string' ? quoted(named) : named.name);
    }),
    ...namesOfValue(view, slot, before).map((named) => offer(named, quoted(named))),
  ];
  if (!isKey) return values();

  const mapping = view.valueAt(path);
  const present = Object.keys(isObject(mapping) ? mapping : {});
  const keys = [...formatKeys(slot, path, present), ...namesOfKey(view, slot, before)]
    .filter(({ name }) => !present.includes(name))
    .map((named) => offer(named, quoted(named) + (isBare ? ': ' : '')));
  // A word by itself may as well be a value.
  return present.length === 1 && isBare ? [...values(), ...keys] : keys;
}

function constantsOf(view: View, slot: Slot): unknown[] {
  const { enum: listed = [], type } = slot.format;
  const expected = expectedAt(view, slot);
  const members = expected ? membersOf(expected) : [];
  const isFlag = type === 'boolean' || type?.[0] === 'boolean' || members.some(({ kind }) => kind === 'boolean');
  return [
    ...new Set([...listed, ...members.flatMap((member) => literalOf(member) ?? []), ...(isFlag ? [true, false] : [])]),
  ];
}

function formatKeys({ format }: Slot, path: Path, present: string[]): Named[] {
  return Object.entries(format.properties ?? {})
    .filter(([name]) => format.title !== StepFormat.title || fitsStep(name as keyof RawStep, path, present))
    .map(([name, { description }]) => ({
      name,
      kind: Kinds.Property,
      about: description ? () => about(undefined, description) : undefined,
      isRequired: format.required?.includes(name),
    }));
}

/** Whether a key would have an effect in a step that stands there and has these keys. */
function fitsStep(key: keyof RawStep, path: Path, present: string[]): boolean {
  const under = path.findLast((segment) => typeof segment === 'string');
  if (key === 'id') return typeof path.at(-1) === 'number';
  if (STEP_KINDS.some((kind) => kind === key)) return !STEP_KINDS.some((kind) => present.includes(kind));
  return (
    (REQUIRED_SIBLING_KEYS[key]?.some((other) => present.includes(other)) ?? true) &&
    (REQUIRED_PARENT_KEY[key] ?? under) === under
  );
}
