// Exports a skill as a SKILL.md that follows the Agent Skills specification.
import { hash } from 'node:crypto';
import { CatalogReader, type Compilation, lowerSchema, Origins } from '../../compiler/index.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Definition, Skill } from '../../plan/definition.ts';
import { UserError } from '../../plan/user-error.ts';
import { truncate } from '../../plan/wording.ts';
import { resolveFrom } from '../../source/paths.ts';
import type { SourceTree } from '../../source/tree.ts';
import { definitionText } from '../definitions.ts';
import {
  CARD_KEY,
  DIGEST_KEY,
  digestOf,
  EXTRAS_KEY,
  INSTRUCTIONS_MARK,
  replaceFileParts,
  writeSkillFile,
} from './file.ts';
import { proseOf } from './prose.ts';

const MAX_LENGTH = { name: 64, description: 1024, compatibility: 500 };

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
  const description = truncate(summary || `The skill ${skill.name}.`, MAX_LENGTH.description);
  const { metadata, ...extras } = extrasOf(card[EXTRAS_KEY]);
  const path = `${name}/SKILL.md`;

  // A skill that is only text can be imported again without its card in the metadata.
  const isText = Object.keys(card).every((key) => key === 'description' || key === EXTRAS_KEY);
  if (isText && name === skill.name && description === card.description && /^[ \t]*\S/.test(String(instructions)))
    return {
      path,
      text: writeSkillFile({ frontMatter: { name, description, ...extras, metadata }, body: String(instructions) }),
    };

  const inherited = instructions === undefined ? (skill.instructions ?? '') : '';
  const prose = proseOf(skill, countRequires(skill, catalog)) + inherited;
  const cardMetadata = {
    [CARD_KEY]: definitionText({ name: skill.name, ...card }),
    [DIGEST_KEY]: digestOf(description, prose),
  };
  const frontMatter = { name, description, ...extras, metadata: { ...(metadata as JsonObject), ...cardMetadata } };
  const body = instructions === undefined ? `${prose.trimEnd()}\n` : prose + INSTRUCTIONS_MARK + instructions;
  return { path, text: writeSkillFile({ frontMatter, body }) };
}

/** How many steps the skill and its bases have under `requires`. */
function countRequires({ body }: Skill, { origins }: Compilation): number {
  return body.steps.filter((step) => origins.of(step).path[0] === 'requires').length;
}

/**
 * The specification allows only a-z, 0-9 and single hyphens. If the name loses letters or is too long, a digest keeps
 * it unique.
 */
function portableName(name: string): string {
  const latin = name
    .replace(/([a-z\d])([A-Z])/g, '$1-$2')
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase();
  const words = (latin.match(/[a-z\d]+/g) ?? ['skill']).join('-');
  if (/^[\w-]+$/.test(latin) && words.length <= MAX_LENGTH.name) return words;
  return `${words.slice(0, MAX_LENGTH.name - 9).replace(/-$/, '')}-${hash('sha256', name).slice(0, 8)}`;
}

/**
 * Restores the front matter that an import kept, in the forms that the specification allows. Keys that it does not
 * define go under `metadata`.
 */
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
    compatibility: compatibility ? truncate(asText(compatibility), MAX_LENGTH.compatibility) : undefined,
    'allowed-tools': toolList || undefined,
    metadata: entries.length > 0 ? Object.fromEntries(entries.map(([key, value]) => [key, asText(value)])) : undefined,
  };
}

/** A skill's YAML with the texts and schemas from other files inlined. */
function standaloneCard(skill: Skill, { tree, origins }: Compilation & { tree: SourceTree }): JsonObject {
  const { file } = origins.of(skill);
  // The catalog is valid, so there is nothing to report.
  const report = (): void => {};
  const reader = new CatalogReader(tree, report);
  const context = { origins: new Origins(), report, load: (path: string) => reader.parseShared(path)?.value };
  return replaceFileParts(reader.parse(file)?.value ?? {}, {
    text: (path) => reader.text(resolveFrom(file, path) as string) as string,
    schema: (value) => lowerSchema(value, { file, path: [] }, context),
  }) as JsonObject;
}
