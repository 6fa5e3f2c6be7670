// Reads a handler's doc comments: the description, and tags such as `@format email`.

import { parseYaml } from '../../compiler/index.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import { suggest } from '../../plan/suggest.ts';
import { ASSERTIONS } from '../../schema/keywords.ts';
import { isCredentialName } from '../omission.ts';
import { ts } from './typescript.packed.ts';

export interface DocComment {
  text: string;
  tags: [name: string, text: string][];
}

type OnOmit = (reason: string) => void;

const CONSTRAINTS = [...ASSERTIONS].flatMap(([name, form]) =>
  ['text', 'flag', 'number', 'positive', 'count'].includes(form) && name !== '$ref' ? [name] : [],
);
const SCHEMA_TAGS = [...CONSTRAINTS, 'default', 'integer', 'sensitive', 'deprecated'];
/** The names that other schema generators use for some constraints. */
const TAG_SYNONYMS = new Map(Object.entries({ min: 'minimum', max: 'maximum', regex: 'pattern', int: 'integer' }));

export function commentOf(owner: ts.Symbol | ts.Signature, checker: ts.TypeChecker): DocComment {
  const plain = (parts: ts.SymbolDisplayPart[] | undefined): string =>
    ts.displayPartsToString(parts).replaceAll('\r', '').trim();
  return {
    text: plain(owner.getDocumentationComment(checker)),
    tags: owner.getJsDocTags(checker).map(({ name, text }) => [name, plain(text)]),
  };
}

/**
 * Reads the doc comment before a field on the same line. TypeScript ignores a comment that follows other code on its
 * line, as in a type that is written on one line.
 */
export function commentBefore(symbol: ts.Symbol): DocComment | undefined {
  const [field] = symbol.declarations ?? [];
  if (!field || !ts.isPropertySignature(field)) return undefined;
  const { text } = field.getSourceFile();
  const range = ts.getTrailingCommentRanges(text, field.getFullStart())?.at(-1);
  if (!range || !/^[ \t]*$/.test(text.slice(range.end, field.getStart()))) return undefined;
  const alone = ts.createSourceFile(
    '',
    `${text.slice(range.pos, range.end)}\nlet field;`,
    ts.ScriptTarget.Latest,
    true,
  );
  const doc = ts.getJSDocCommentsAndTags(alone.statements[0] as ts.Node).find(ts.isJSDoc);
  const plain = ({ comment }: ts.JSDoc | ts.JSDocTag): string => ts.getTextOfJSDocComment(comment)?.trim() ?? '';
  return doc && { text: plain(doc), tags: (doc.tags ?? []).map((tag) => [tag.tagName.text, plain(tag)]) };
}

/** A tag without a value is a flag. */
export function valueOfTag(text: string): Json {
  const { value, problems } = parseYaml(text);
  return text === '' ? true : problems.length === 0 && value !== undefined ? value : text;
}

/** Reports an unknown tag if it looks like a misspelling of a known one. */
export function reportMisspelledTag(tag: string, known: string[], omit: OnOmit): void {
  const meant = [TAG_SYNONYMS.get(tag), suggest(tag, known)].find((name) => name && known.includes(name));
  if (meant) omit(`the tag @${tag} (did you mean @${meant}?)`);
}

/** Adds a comment's description and tags to a schema. */
export function withComment(schema: JsonObject, { text, tags }: DocComment, name: string, omit: OnOmit): JsonObject {
  const result: JsonObject = { ...(text && { description: text }), ...schema, ...(text && { description: text }) };
  const isSecret = isCredentialName(name) || tags.some(([tag]) => tag === 'sensitive');
  for (const [tag, written] of tags) {
    const value = valueOfTag(written);
    if (!SCHEMA_TAGS.includes(tag)) reportMisspelledTag(tag, SCHEMA_TAGS, omit);
    else if (tag === 'sensitive') result['x-sensitive'] = value;
    else if (tag === 'deprecated') result.deprecated = true;
    else if (tag === 'default' && isSecret && typeof value === 'string')
      omit('its @default, which may be a credential');
    else if (tag === 'default')
      result.default = result.type === 'string' && typeof value !== 'string' ? written : value;
    else {
      // On a list, a constraint that only text or a number can have is meant for the items.
      const isList = [result.type].flat().includes('array') && !/Items|Contains/.test(tag);
      const target = isList ? { ...(result.items as JsonObject) } : result;
      if (isList) result.items = target;
      if (tag !== 'integer') target[tag] = ASSERTIONS.get(tag) === 'text' ? written : value;
      else
        target.type = Array.isArray(target.type)
          ? target.type.map((type) => (type === 'number' ? 'integer' : type))
          : 'integer';
    }
  }
  return result;
}
