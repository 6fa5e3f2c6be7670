// What a hover or a completion says of something, as Markdown. What the catalog's authors wrote stays text.
import type { MarkupContent } from 'vscode-languageserver';
import type { CatalogTypes } from '../../compiler/index.ts';
import { escapeMarkdownProse, fencedCodeBlock } from '../../compiler/index.ts';
import type { Builtin } from '../../expr/functions/builtin.ts';
import type { Definition } from '../../plan/definition.ts';
import { annotationOf, objectOf, showType, type Type } from '../../types/index.ts';

const MOST_FIELDS = 30;
const SHOWN_KEYWORDS = ['default', 'format', 'pattern', 'minimum', 'maximum', 'minLength', 'maxLength', 'x-sensitive'];

export function about(code: string | undefined, ...prose: (string | undefined)[]): MarkupContent {
  const paragraphs = prose.flatMap((text) => (text ? text.trim().split('\n').map(escapeMarkdownProse).join('\n') : []));
  return { kind: 'markdown', value: [...(code ? [fencedCodeBlock('ts', code)] : []), ...paragraphs].join('\n\n') };
}

export function aboutValue(name: string, type: Type): MarkupContent {
  const description = annotationOf(type, 'description');
  const keywords = SHOWN_KEYWORDS.flatMap((keyword) => {
    const value = annotationOf(type, keyword);
    return value === undefined ? [] : `${keyword}: ${JSON.stringify(value)}`;
  });
  return about(`${name}: ${spelledOut(type)}`, typeof description === 'string' ? description : '', keywords.join(', '));
}

export function aboutDefinition(definition: Definition, typing: CatalogTypes): MarkupContent {
  const { kind, name, description, deprecated } = definition;
  const title = `${kind} ${name}${definition.kind === 'tool' ? ` (${definition.effect})` : ''}`;
  const [input, output] = [typing.inputOf(definition), typing.outputOf(definition)].map(spelledOut);
  const successor = deprecated?.use ? ` in favour of \`${deprecated.use}\`` : '';
  const retired = deprecated && `Deprecated${successor}. ${deprecated.reason ?? ''}`;
  return about(`${title}\ninput: ${input}\noutput: ${output}`, retired, description);
}

export function signatureOf(name: string, builtin: Builtin, gives: string | undefined = builtin.returns): string {
  const { takes, optional = [], rest } = builtin;
  const parameters = [...takes, ...optional.map((one) => `${one}?`), ...(rest ? [`...${rest}`] : [])];
  return `${name}(${parameters.join(', ')})${gives ? `: ${gives}` : ''}`;
}

/** A long object gets a line for each field. */
function spelledOut(type: Type): string {
  const brief = showType(type);
  if (type.kind !== 'object' || type.fields.size === 0 || brief.length <= 60) return brief;
  const lines = [...type.fields]
    .slice(0, MOST_FIELDS)
    .map((field) => showType(objectOf(new Map([field]))).slice(2, -2));
  if (type.fields.size > MOST_FIELDS) lines.push(`… ${type.fields.size - MOST_FIELDS} more`);
  if (type.rest) lines.push(`[key: string]: ${showType(type.rest, 1)}`);
  return `{\n${lines.map((line) => `  ${line}\n`).join('')}}`;
}
