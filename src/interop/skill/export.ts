// A skill as a SKILL.md that keeps the Agent Skills rules.
import { hash } from 'node:crypto';
import type { Compilation } from '../../compiler/index.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Definition, Skill } from '../../plan/definition.ts';
import { UserError } from '../../plan/user-error.ts';
import { truncate } from '../../plan/wording.ts';
import type { SourceTree } from '../../source/tree.ts';
import { definitionText } from '../imported.ts';
import { standaloneCard } from './card.ts';
import { CARD_KEY, DIGEST_KEY, digestOf, EXTRAS_KEY, INSTRUCTIONS_MARK, writeSkillFile } from './file.ts';
import { proseOf } from './prose.ts';

const LONGEST = { name: 64, description: 1024, compatibility: 500 };

export function exportSkill(
  skill: Definition,
  catalog: Compilation & { tree: SourceTree },
): { path: string; text: string } {
  if (skill.kind !== 'skill')
    throw new UserError(`Only a skill can be exported as a SKILL.md, and ${skill.name} is a ${skill.kind}.`);
  const { instructions, ...card } = standaloneCard(skill, catalog);
  const name = portableName(skill.name);
  const summary = [skill.description?.trim(), skill.when && `Use when: ${skill.when.trim()}`]
    .filter(Boolean)
    .join('\n');
  const description = truncate(summary || `The skill ${skill.name}.`, LONGEST.description);
  const { metadata, ...extras } = extrasOf(card[EXTRAS_KEY]);
  const path = `${name}/SKILL.md`;

  // A skill that is only text needs no card beside it.
  const isText = Object.keys(card).every((key) => key === 'description' || key === EXTRAS_KEY);
  if (isText && name === skill.name && description === card.description && /^[ \t]*\S/.test(String(instructions)))
    return {
      path,
      text: writeSkillFile({ front: { name, description, ...extras, metadata }, body: String(instructions) }),
    };

  const inherited = instructions === undefined ? (skill.instructions ?? '') : '';
  const prose = proseOf(skill, requiresOf(skill, catalog)) + inherited;
  const carried = {
    [CARD_KEY]: definitionText({ name: skill.name, ...card }),
    [DIGEST_KEY]: digestOf(description, prose),
  };
  const front = { name, description, ...extras, metadata: { ...(metadata as JsonObject), ...carried } };
  const body = instructions === undefined ? `${prose.trimEnd()}\n` : prose + INSTRUCTIONS_MARK + instructions;
  return { path, text: writeSkillFile({ front, body }) };
}

/** How many steps the skill and its bases have under `requires`. */
function requiresOf({ body }: Skill, { origins }: Compilation): number {
  return body.steps.filter((step) => origins.of(step).path[0] === 'requires').length;
}

/** Only a-z, 0-9 and single hyphens are allowed. A digest stands for what letters of other scripts said. */
function portableName(name: string): string {
  const latin = name
    .replace(/([a-z\d])([A-Z])/g, '$1-$2')
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase();
  const words = (latin.match(/[a-z\d]+/g) ?? ['skill']).join('-');
  if (/^[\w-]+$/.test(latin) && words.length <= LONGEST.name) return words;
  return `${words.slice(0, LONGEST.name - 9).replace(/-$/, '')}-${hash('sha256', name).slice(0, 8)}`;
}

/** What an import kept of a SKILL.md, in the forms that the rules allow. Keys that they lack go under `metadata`. */
function extrasOf(kept: Json | undefined): Record<string, Json | undefined> {
  const {
    license,
    compatibility,
    'allowed-tools': tools,
    metadata,
    ...others
  } = isObject(kept) ? kept : ({} as JsonObject);
  const asText = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));
  const entries = Object.entries({ ...others, ...(isObject(metadata) ? metadata : metadata ? { metadata } : {}) });
  const toolList = [tools ?? []]
    .flat()
    .map(asText)
    .join(' ')
    .replace(/(\([^)]*\))|,\s*/g, (_all, bracket) => bracket ?? ' ');
  return {
    license: license ? asText(license) : undefined,
    compatibility: compatibility ? truncate(asText(compatibility), LONGEST.compatibility) : undefined,
    'allowed-tools': toolList || undefined,
    metadata: entries.length > 0 ? Object.fromEntries(entries.map(([key, value]) => [key, asText(value)])) : undefined,
  };
}
