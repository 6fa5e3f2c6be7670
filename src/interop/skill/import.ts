// Imports an Agent Skills folder, or its SKILL.md, as a skill.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { parseYaml } from '../../compiler/index.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { childOf } from '../../schema/pointer.ts';
import type { ImportedDefinition } from '../definitions.ts';
import { safeName } from '../names.ts';
import { isCredentialName, type Omission } from '../omission.ts';
import { readSource, refuseOtherKind } from '../source-file.ts';
import {
  CARD_KEY,
  DIGEST_KEY,
  digestOf,
  EXTRAS_KEY,
  INSTRUCTIONS_MARK,
  readSkillFile,
  replaceFileParts,
  type SkillFile,
} from './file.ts';

const SKILL_FILE = /^skill\.md$/i;

export interface SkillOptions {
  name?: string;
  /** Import only the text of an exported skill, as instructions, and ignore its steps. */
  asText?: boolean;
}

interface Card {
  name?: string;
  content: JsonObject;
  instructions?: string;
}

export function importSkill(
  source: string,
  options: SkillOptions,
): { skill: ImportedDefinition; omissions: Omission[] } {
  const path = skillFileIn(source);
  const text = readSource(path);
  const isMarkdown = /\.(md|markdown)$/i.test(path);
  const found = readSkillFile(path, text);
  if (!found && (!isMarkdown || /^\s*(<!doctype|<html|$)/i.test(text))) refuseOtherKind(path, text, 'a SKILL.md');
  if (!found && /^\s*---/.test(text)) throw new UserError(`${path}: the front matter has no closing line of ---.`);
  if (!found && !SKILL_FILE.test(basename(path)))
    throw new UserError(
      `${path} is not a SKILL.md: it seems to be ${isMarkdown ? 'Markdown' : 'text'} without front matter.`,
    );

  const file = found ?? { frontMatter: {}, body: text };
  const omissions: Omission[] = [];
  const omit = (at: string, reason: string): void => void omissions.push({ at, reason });
  const card = (options.asText ? undefined : exportedCard(path, file, omit)) ?? plainCard(path, file, omit);
  const inFolder = SKILL_FILE.test(basename(path));
  const given =
    card.name ?? textOf(file.frontMatter.name) ?? (inFolder ? basename(dirname(resolve(path))) : parse(path).name);
  const name = options.name?.normalize('NFC') ?? safeName(given);
  for (const other of inFolder ? readdirSync(dirname(path)).sort() : []) {
    if (other !== basename(path) && !/^(\.|licen[cs]e)/i.test(other))
      omit(other, 'an agent loads only the instructions');
  }
  const { content, instructions } = card;
  const skill: ImportedDefinition = { kind: 'skill', name, content };
  if (instructions === undefined) return { skill, omissions };
  const inFile = {
    content: { ...content, instructions: { file: `./${name}.md` } },
    files: { [`${name}.md`]: instructions },
  };
  return { skill: { ...skill, ...inFile }, omissions };
}

function skillFileIn(source: string): string {
  if (!existsSync(source) || !statSync(source).isDirectory()) return source;
  const entries = readdirSync(source).sort();
  const own = entries.find((name) => SKILL_FILE.test(name));
  if (own) return join(source, own);
  const inner = entries.find((name) => existsSync(join(source, name, 'SKILL.md')));
  const hint = inner ? ` It seems to be a folder of skills: import each, starting with ${join(source, inner)}.` : '';
  throw new UserError(`${source} has no SKILL.md.${hint}`);
}

function plainCard(path: string, { frontMatter, body }: SkillFile, omit: (at: string, reason: string) => void): Card {
  const { name: _name, description, when_to_use: when, ...rest } = frontMatter;
  if (body.trim() === '' && !textOf(description))
    throw new UserError(`${path} has neither instructions nor a description.`);
  if (rest['allowed-tools']) omit('allowed-tools', "it grants nothing: an agent's tools are those that it lists");
  const withoutCredentials = (value: Json, at: string[]): Json => {
    if (Array.isArray(value)) return value.map((item) => withoutCredentials(item, at));
    if (!isObject(value)) return value;
    const entries = Object.entries(value).flatMap(([key, inner]) => {
      if (key === CARD_KEY || key === DIGEST_KEY) return [];
      if (typeof inner !== 'string' || !isCredentialName(key)) return [[key, withoutCredentials(inner, [...at, key])]];
      omit([...at, key].join('.'), 'it may be a credential');
      return [];
    });
    return Object.fromEntries(entries);
  };
  const extras = withoutCredentials(rest, []) as JsonObject;
  const content = {
    description: textOf(description),
    when: textOf(when),
    [EXTRAS_KEY]: Object.keys(extras).length > 0 ? extras : undefined,
  };
  return { content: content as JsonObject, instructions: body.trim() === '' ? textOf(description) : body };
}

/**
 * The card that `tenon export` put into the file. The instructions are taken from the body, so that edits to them are
 * kept.
 */
function exportedCard(
  path: string,
  { frontMatter, body }: SkillFile,
  omit: (at: string, reason: string) => void,
): Card | undefined {
  const cardText = childOf(frontMatter.metadata, CARD_KEY);
  if (cardText === undefined) return undefined;
  const { value, problems } = parseYaml(String(cardText));
  if (!isObject(value) || problems.length > 0)
    throw new UserError(`${path}: metadata.${CARD_KEY} is not a card. With --as-text, the text alone is imported.`);
  const refuse = (): never => {
    throw new UserError(`${path}: its card would read a file of this catalog, which no exported card does.`);
  };
  const { name, ...content } = replaceFileParts(value, { text: refuse, schema: refuse }) as JsonObject;
  const mark = `\n${body}`.indexOf(`\n${INSTRUCTIONS_MARK}`);
  if (
    digestOf(textOf(frontMatter.description) ?? '', mark < 0 ? body : body.slice(0, mark)) !==
    childOf(frontMatter.metadata, DIGEST_KEY)
  )
    omit(
      'the description, constraints and checklist',
      'they were edited after the export, and the card has none of that; --as-text takes the text instead',
    );
  return {
    name: textOf(name),
    content,
    instructions: mark < 0 ? undefined : body.slice(mark + INSTRUCTIONS_MARK.length),
  };
}

function textOf(value: Json | undefined): string | undefined {
  const text = [value ?? []]
    .flat()
    .map((part) => (typeof part === 'object' ? JSON.stringify(part) : String(part)))
    .join('\n');
  return text.trim() || undefined;
}
