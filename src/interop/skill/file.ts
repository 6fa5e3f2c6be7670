// Reads and writes a SKILL.md: YAML front matter between two lines of dashes, followed by Markdown. An export keeps the
// skill's own YAML, called its card, in the front matter.
import { hash } from 'node:crypto';
import { stringify } from 'yaml';
import { parseYaml } from '../../compiler/index.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import { definitionText } from '../definitions.ts';
import { throwYamlProblem } from '../source-file.ts';

/**
 * The keys under `metadata` where an export stores the card, and the digest of the prose that was generated from it.
 */
export const CARD_KEY = 'tenon-card';
export const DIGEST_KEY = 'tenon-digest';
/** Separates the generated prose from the skill's own instructions. */
export const INSTRUCTIONS_MARK = '<!-- tenon:instructions -->\n';
/** The key under which a card keeps the front matter that Tenon has no key for. */
export const EXTRAS_KEY = 'x-agent-skill';

export interface SkillFile {
  frontMatter: JsonObject;
  body: string;
}

export function writeSkillFile({ frontMatter, body }: { frontMatter: object; body: string }): string {
  const yaml = definitionText(frontMatter);
  if (!yaml.includes('---')) return `---\n${yaml}---\n\n${body}`;
  // Many readers cut the file at the first three dashes, wherever they are. In double quotes a dash can be escaped.
  const quoted = stringify(frontMatter, { defaultStringType: 'QUOTE_DOUBLE', doubleQuotedAsJSON: true, lineWidth: 0 });
  return `---\n${quoted.replaceAll('---', '--\\u002d')}---\n\n${body}`;
}

/** Returns undefined if the text has no front matter. */
export function readSkillFile(path: string, text: string): SkillFile | undefined {
  const match = /^(\s*---[ \t]*\n)((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/.exec(text.replace(/[\u2028\u2029]/g, ' '));
  if (!match) return undefined;
  const [whole, opening = '', inner = ''] = match;
  const yaml = text.slice(opening.length, opening.length + inner.length);
  const body = text.slice(whole.length).replace(/^(?:[ \t]*\n)+/, '');
  const { value, problems } = parseYaml(withPlainTextQuoted(yaml));
  const [problem] = problems;
  if (problem)
    throwYamlProblem(path, opening + withPlainTextQuoted(yaml), {
      ...problem,
      range: [opening.length + problem.range[0], text.length],
    });
  return { frontMatter: isObject(value) ? value : {}, body };
}

/**
 * Agents read a value as the rest of its line, so real files have `description: Use when: asked` and `version: 1.10`,
 * which YAML rejects or changes. This quotes such a value, together with the lines that continue it.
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

const SCHEMA_KEYS = new Set(['input', 'output', 'expect', 'form', 'schema']);
/** The values of these keys are the author's data, so a `file` key inside them is not a reference to a file. */
const DATA_KEY = /^(with|value|result|return|from|for_each|by|key|options|x-.*)$/;

interface Replacer {
  text(path: string): Json;
  schema(value: JsonObject): Json;
}

/** Replaces each text that a card includes from a file, and each schema that refers to a file. */
export function replaceFileParts(value: Json, replacer: Replacer, key = ''): Json {
  if (DATA_KEY.test(key)) return value;
  if (Array.isArray(value)) return value.map((item) => replaceFileParts(item, replacer, key));
  if (!isObject(value)) return value;
  if (SCHEMA_KEYS.has(key)) return /"\$ref":"[^#]/.test(JSON.stringify(value)) ? replacer.schema(value) : value;
  if (typeof value.file === 'string') return replacer.text(value.file);
  return Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [name, replaceFileParts(inner, replacer, name)]),
  );
}
