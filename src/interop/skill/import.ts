// An Agent Skills folder as a skill.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { parseYaml } from '../../compiler/index.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { childOf } from '../../schema/pointer.ts';
import type { Imported } from '../imported.ts';
import { safeName } from '../names.ts';
import { namesCredential, type Omission } from '../omission.ts';
import { readSource, refuseOtherKind } from '../source-file.ts';
import {
  CARD_KEY,
  DIGEST_KEY,
  digestOf,
  EXTRAS_KEY,
  INSTRUCTIONS_MARK,
  readSkillFile,
  type SkillFile,
} from './file.ts';
import { replaceFileParts } from './file-parts.ts';

const SKILL_FILE = /^skill\.md$/i;

export interface SkillOptions {
  name?: string;
  /** Take an exported skill as instructions, and leave its steps. */
  asText?: boolean;
}

interface Card {
  name?: string;
  content: JsonObject;
  instructions?: string;
}

export function importSkill(source: string, options: SkillOptions): { skill: Imported; omissions: Omission[] } {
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

  const file = found ?? { front: {}, body: text };
  const omissions: Omission[] = [];
  const omit = (at: string, reason: string): void => void omissions.push({ at, reason });
  const card = (options.asText ? undefined : exportedCard(path, file, omit)) ?? plainCard(path, file, omit);
  const inFolder = SKILL_FILE.test(basename(path));
  const given =
    card.name ?? wordsOf(file.front.name) ?? (inFolder ? basename(dirname(resolve(path))) : parse(path).name);
  const name = options.name?.normalize('NFC') ?? safeName(given);
  for (const other of inFolder ? readdirSync(dirname(path)).sort() : []) {
    if (other !== basename(path) && !/^(\.|licen[cs]e)/i.test(other))
      omit(other, 'an agent loads only the instructions');
  }
  const { content, instructions } = card;
  const skill: Imported = { kind: 'skill', name, content };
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

function plainCard(path: string, { front, body }: SkillFile, omit: (at: string, reason: string) => void): Card {
  const { name: _name, description, when_to_use: when, ...rest } = front;
  if (body.trim() === '' && !wordsOf(description))
    throw new UserError(`${path} has neither instructions nor a description.`);
  if (rest['allowed-tools']) omit('allowed-tools', "it grants nothing: an agent's tools are those that it lists");
  const kept = (value: Json, at: string[]): Json => {
    if (Array.isArray(value)) return value.map((item) => kept(item, at));
    if (!isObject(value)) return value;
    const entries = Object.entries(value).flatMap(([key, inner]) => {
      if (key === CARD_KEY || key === DIGEST_KEY) return [];
      if (typeof inner !== 'string' || !namesCredential(key)) return [[key, kept(inner, [...at, key])]];
      omit([...at, key].join('.'), 'it may be a credential');
      return [];
    });
    return Object.fromEntries(entries);
  };
  const extras = kept(rest, []) as JsonObject;
  const content = {
    description: wordsOf(description),
    when: wordsOf(when),
    [EXTRAS_KEY]: Object.keys(extras).length > 0 ? extras : undefined,
  };
  return { content: content as JsonObject, instructions: body.trim() === '' ? wordsOf(description) : body };
}

/** The card that `tenon export` put into the file. The instructions come from the text, so that edits to them count. */
function exportedCard(
  path: string,
  { front, body }: SkillFile,
  omit: (at: string, reason: string) => void,
): Card | undefined {
  const carried = childOf(front.metadata, CARD_KEY);
  if (carried === undefined) return undefined;
  const { value, problems } = parseYaml(String(carried));
  if (!isObject(value) || problems.length > 0)
    throw new UserError(`${path}: metadata.${CARD_KEY} is not a card. With --as-text, the text alone is imported.`);
  const refuse = (): never => {
    throw new UserError(`${path}: its card would read a file of this catalog, which no exported card does.`);
  };
  const { name, ...content } = replaceFileParts(value, { text: refuse, schema: refuse }) as JsonObject;
  const mark = `\n${body}`.indexOf(`\n${INSTRUCTIONS_MARK}`);
  if (
    digestOf(wordsOf(front.description) ?? '', mark < 0 ? body : body.slice(0, mark)) !==
    childOf(front.metadata, DIGEST_KEY)
  )
    omit(
      'the description, constraints and checklist',
      'they were edited after the export, and the card has none of that; --as-text takes the text instead',
    );
  return {
    name: wordsOf(name),
    content,
    instructions: mark < 0 ? undefined : body.slice(mark + INSTRUCTIONS_MARK.length),
  };
}

function wordsOf(value: Json | undefined): string | undefined {
  const text = [value ?? []]
    .flat()
    .map((part) => (typeof part === 'object' ? JSON.stringify(part) : String(part)))
    .join('\n');
  return text.trim() || undefined;
}
