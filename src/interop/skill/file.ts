// A SKILL.md: YAML between two lines of dashes, then Markdown.
import { hash } from 'node:crypto';
import { stringify } from 'yaml';
import { parseYaml } from '../../compiler/index.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import { definitionText } from '../imported.ts';
import { refuseProblem } from '../source-file.ts';

/** The keys under `metadata` in which an export carries the card, and the digest of the prose that was made of it. */
export const CARD_KEY = 'tenon-card';
export const DIGEST_KEY = 'tenon-digest';
/** Parts that prose from the card's own instructions. */
export const INSTRUCTIONS_MARK = '<!-- tenon:instructions -->\n';
/** The key of a card that keeps what a SKILL.md has and a card does not. */
export const EXTRAS_KEY = 'x-agent-skill';

export interface SkillFile {
  front: JsonObject;
  body: string;
}

export function writeSkillFile({ front, body }: { front: object; body: string }): string {
  const yaml = definitionText(front);
  if (!yaml.includes('---')) return `---\n${yaml}---\n\n${body}`;
  // Many readers cut the file at the first three dashes, wherever they are. In double quotes a dash can be escaped.
  const quoted = stringify(front, { defaultStringType: 'QUOTE_DOUBLE', doubleQuotedAsJSON: true, lineWidth: 0 });
  return `---\n${quoted.replaceAll('---', '--\\u002d')}---\n\n${body}`;
}

/** Undefined if the text has no front matter. */
export function readSkillFile(path: string, text: string): SkillFile | undefined {
  const match = /^(\s*---[ \t]*\n)((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/.exec(text.replace(/[\u2028\u2029]/g, ' '));
  if (!match) return undefined;
  const [whole, opening = '', inner = ''] = match;
  const yaml = text.slice(opening.length, opening.length + inner.length);
  const body = text.slice(whole.length).replace(/^(?:[ \t]*\n)+/, '');
  const { value, problems } = parseYaml(withPlainTextQuoted(yaml));
  const [problem] = problems;
  if (problem)
    refuseProblem(path, opening + withPlainTextQuoted(yaml), {
      ...problem,
      range: [opening.length + problem.range[0], text.length],
    });
  return { front: isObject(value) ? value : {}, body };
}

/**
 * Agents read a value as the rest of its line, so real files have `description: Use when: asked` and `version: 1.10`,
 * which YAML refuses or changes. Such a value, with the lines that continue it, becomes a quoted one.
 */
function withPlainTextQuoted(yaml: string): string {
  const entry = /^( *)([\w-]+):[ \t]+([^\s|>&#].*(?:\n+\1[ \t]+\S.*)*)|^( *)\S.*[|>][-+\d]*[ \t]*(?:\n+\4 .*)*/gm;
  return yaml.replace(entry, (whole, indent: string, key: string | undefined, written: string) => {
    if (key === undefined) return whole;
    const { value, problems } = parseYaml(`key: ${written}`);
    const read: Json | undefined = isObject(value) && problems.length === 0 ? value.key : undefined;
    const isWhole =
      /^["'[{]/.test(written) || (typeof read !== 'number' && !(key === 'description' && / #/.test(written)));
    if (read !== undefined && isWhole) return whole;
    const text = (typeof read === 'number' ? written.replace(/\s+#.*/, '') : written).replace(/\s*\n\s*/g, ' ').trim();
    return `${indent}${key}: ${JSON.stringify(text)}${'\n'.repeat(written.split('\n').length - 1)}`;
  });
}

export function digestOf(description: string, prose: string): string {
  return hash('sha256', `${description}\n${prose}`.replace(/\s+/g, ' ').trim()).slice(0, 16);
}
