import { looseName, suggest } from '../plan/suggest.ts';
import { annotationOf, membersOf, type Type } from '../types/index.ts';
import { type LeafField, showField } from './fields.ts';

/** Words that contracts use for the same thing. */
const SYNONYMS = [
  'msg message content body text',
  'phone mobile tel telephone number msisdn',
  'to recipient recipients destination',
  'from sender',
  'email mail',
  'subject title',
  'url uri link href',
  'q query search',
  'id identifier uuid',
  'status state',
  'items results',
  'qty quantity',
  'desc description',
  'ref reference',
  'addr address',
  'amt amount',
  'lang language',
  'org organization organisation',
  'repo repository',
].map((words) => words.split(' '));

const nameOf = ({ path }: LeafField): string => path.at(-1) ?? '';
const wordsOf = (name: string): string[] =>
  name
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, '_')
    .toLowerCase()
    .split(/[-_]/);

function sameNote(a: LeafField, b: LeafField, keyword: string): boolean {
  const note = annotationOf(a.type, keyword);
  return note !== undefined && note === annotationOf(b.type, keyword);
}

/** The last word says what a field is: `message_id` is an id, not a message. */
function areSynonyms(a: LeafField, b: LeafField): boolean {
  const [left, right] = [wordsOf(nameOf(a)), wordsOf(nameOf(b))];
  // `user_id` and `team_id` are told apart by their other words.
  if (left.length > 1 && right.length > 1 && left.slice(0, -1).join() !== right.slice(0, -1).join()) return false;
  const [one = '', other = ''] = [left.at(-1), right.at(-1)];
  return one === other || SYNONYMS.some((words) => words.includes(one) && words.includes(other));
}

/** Reasons to take two fields for the same one, the strongest first. */
export const SIMILARITY_RULES: [reason: string, holds: (old: LeafField, current: LeafField) => boolean][] = [
  [
    'same name',
    (a, b) => looseName(showField(a.path).replaceAll('.', '')) === looseName(showField(b.path).replaceAll('.', '')),
  ],
  ['same name', (a, b) => looseName(nameOf(a)) === looseName(nameOf(b))],
  ['same description', (a, b) => sameNote(a, b, 'description') || sameNote(a, b, 'title')],
  ['similar name', areSynonyms],
  ['similar name', (a, b) => a.required && b.required && suggest(nameOf(a), [nameOf(b)]) !== undefined],
  ['same format', (a, b) => a.required && b.required && (sameNote(a, b, 'format') || sameNote(a, b, 'pattern'))],
  ['only one of its type', (a, b) => a.required && b.required],
];

/** Whether one value could have both types, as far as its kind says. */
export function shareKind(a: Type, b: Type): boolean {
  const kindsOf = (type: Type): string[] =>
    membersOf(type).flatMap(({ kind }) => (kind === 'absent' || kind === 'null' ? [] : [kind]));
  const [left, right] = [kindsOf(a), kindsOf(b)];
  return left.includes('unknown') || right.includes('unknown') || left.some((kind) => right.includes(kind));
}
