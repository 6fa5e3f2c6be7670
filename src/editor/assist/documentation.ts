// Writes the Markdown documentation that a hover or a completion shows. Text by the catalog's authors is escaped.
import type { MarkupContent } from 'vscode-languageserver';
import type { CatalogTypes } from '../../compiler/index.ts';
import { escapeMarkdownProse, fencedCodeBlock } from '../../compiler/index.ts';
import type { Builtin } from '../../expr/functions/builtin.ts';
import type { Definition } from '../../plan/definition.ts';
import { annotationOf, objectOf, showType, type Type } from '../../types/index.ts';

const MAX_FIELDS = 30;
const SHOWN_KEYWORDS = ['default', 'format', 'pattern', 'minimum', 'maximum', 'minLength', 'maxLength', 'x-sensitive'];

export function markdownDoc(code: string | undefined, ...prose: (string | undefined)[]): MarkupContent {
  const paragraphs = prose.flatMap((text) => (text ? text.trim().split('\n').map(escapeMarkdownProse).join('\n') : []));
  return { kind: 'markdown', value: [...(code ? [fencedCodeBlock('ts', code)] : []), ...paragraphs].join('\n\n') };
}

export function valueDoc(name: string, type: Type): MarkupContent {
  const description = annotationOf(type, 'description');
  const keywords = SHOWN_KEYWORDS.flatMap((keyword) => {
    const value = annotationOf(type, keyword);
    return value === undefined ? [] : `${keyword}: ${JSON.stringify(value)}`;
  });
  return markdownDoc(
    `${name}: ${showMultiline(type)}`,
    typeof description === 'string' ? description : '',
    keywords.join(', '),
  );
}

export function definitionDoc(definition: Definition, typing: CatalogTypes): MarkupContent {
  const { kind, name, description, deprecated } = definition;
  const title = `${kind} ${name}${definition.kind === 'tool' ? ` (${definition.effect})` : ''}`;
  const [input, output] = [typing.inputOf(definition), typing.outputOf(definition)].map(showMultiline);
  const replacement = deprecated?.use ? ` in favour of \`${deprecated.use}\`` : '';
  const deprecation = deprecated && `Deprecated${replacement}. ${deprecated.reason ?? ''}`;
  return markdownDoc(`${title}\ninput: ${input}\noutput: ${output}`, deprecation, description);
}

export function signatureOf(name: string, builtin: Builtin, returnType: string | undefined = builtin.returns): string {
  const { takes, optional = [], rest } = builtin;
  const parameters = [...takes, ...optional.map((one) => `${one}?`), ...(rest ? [`...${rest}`] : [])];
  return `${name}(${parameters.join(', ')})${returnType ? `: ${returnType}` : ''}`;
}

/** Shows a type, with one line for each field if it is a long object. */
function showMultiline(type: Type): string {
  const brief = showType(type);
  if (type.kind !== 'object' || type.fields.size === 0 || brief.length <= 60) return brief;
  const lines = [...type.fields].slice(0, MAX_FIELDS).map((field) => showType(objectOf(new Map([field]))).slice(2, -2));
  if (type.fields.size > MAX_FIELDS) lines.push(`… ${type.fields.size - MAX_FIELDS} more`);
  if (type.rest) lines.push(`[key: string]: ${showType(type.rest, 1)}`);
  return `{\n${lines.map((line) => `  ${line}\n`).join('')}}`;
}
