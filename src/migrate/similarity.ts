// Heuristics that guess which field of the replacement corresponds to a field of the old definition.
import { looseName, suggest } from '../plan/suggest.ts';
import { annotationOf, membersOf, type Type } from '../types/index.ts';
import { type LeafField, showField } from './fields.ts';

/** Groups of words that field names use for the same thing. */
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

function sameAnnotation(a: LeafField, b: LeafField, keyword: string): boolean {
  const annotation = annotationOf(a.type, keyword);
  return annotation !== undefined && annotation === annotationOf(b.type, keyword);
}

/** The last word says what a field is: `message_id` is an id, not a message. */
function areSynonyms(a: LeafField, b: LeafField): boolean {
  const [left, right] = [wordsOf(nameOf(a)), wordsOf(nameOf(b))];
  // Names of several words must agree in all but the last: `user_id` is not `team_id`.
  if (left.length > 1 && right.length > 1 && left.slice(0, -1).join() !== right.slice(0, -1).join()) return false;
  const [leftWord = '', rightWord = ''] = [left.at(-1), right.at(-1)];
  return leftWord === rightWord || SYNONYMS.some((words) => words.includes(leftWord) && words.includes(rightWord));
}

/** The rules for matching two fields, the strongest first. The reason is shown to the user. */
export const SIMILARITY_RULES: [reason: string, matches: (old: LeafField, current: LeafField) => boolean][] = [
  [
    'same name',
    (a, b) => looseName(showField(a.path).replaceAll('.', '')) === looseName(showField(b.path).replaceAll('.', '')),
  ],
  ['same name', (a, b) => looseName(nameOf(a)) === looseName(nameOf(b))],
  ['same description', (a, b) => sameAnnotation(a, b, 'description') || sameAnnotation(a, b, 'title')],
  ['similar name', areSynonyms],
  ['similar name', (a, b) => a.required && b.required && suggest(nameOf(a), [nameOf(b)]) !== undefined],
  [
    'same format',
    (a, b) => a.required && b.required && (sameAnnotation(a, b, 'format') || sameAnnotation(a, b, 'pattern')),
  ],
  ['only one of its type', (a, b) => a.required && b.required],
];

/** Whether two types have a kind in common, such as string or object. */
export function shareKind(a: Type, b: Type): boolean {
  const kindsOf = (type: Type): string[] =>
    membersOf(type).flatMap(({ kind }) => (kind === 'absent' || kind === 'null' ? [] : [kind]));
  const [left, right] = [kindsOf(a), kindsOf(b)];
  return left.includes('unknown') || right.includes('unknown') || left.some((kind) => right.includes(kind));
}
