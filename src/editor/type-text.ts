// Prints Tenon's types as TypeScript source.
import {
  annotationOf,
  hasKind,
  type ListShape,
  literalOf,
  membersOf,
  type ObjectShape,
  type Type,
} from '../types/index.ts';

export interface TypeText {
  text: string;
  /** The `type` declarations that `text` refers to. */
  aliases: string[];
}

/**
 * A type as TypeScript source, in full. A part that is used twice is declared once, under a name that starts with
 * `prefix`: that is what lets a recursive type be written, and keeps the text no larger than the schema.
 */
export function typeText(root: Type, prefix: string, indent = ''): TypeText {
  const shared = sharedParts(root);
  const names = new Map<Type, string>();
  const aliases: string[] = [];

  function write(type: Type, indent: string): string {
    if (!shared.has(type)) return writeInline(type, indent);
    const known = names.get(type);
    if (known) return known;
    const name = `${prefix}${names.size + 1}`;
    names.set(type, name);
    aliases.push(`type ${name} = ${writeInline(type, '')};`);
    return name;
  }

  function writeInline(type: Type, indent: string): string {
    const literal = literalOf(type);
    if (literal !== undefined) return JSON.stringify(literal);
    if (type.kind === 'union') return [...new Set(type.members.map((member) => write(member, indent)))].join(' | ');
    if (type.kind === 'list') return writeList(type, indent);
    if (type.kind === 'object') return writeObject(type, indent);
    return type.kind === 'absent' ? 'undefined' : type.kind === 'error' ? 'unknown' : type.kind;
  }

  function writeList({ prefix = [], item, minItems = 0 }: ListShape, indent: string): string {
    const wrapped = (type: Type): string => (type.kind === 'union' ? `(${write(type, indent)})` : write(type, indent));
    if (prefix.length === 0) return `${wrapped(item)}[]`;
    const items = prefix.map((type, at) => (at < minItems ? write(type, indent) : `${wrapped(type)}?`));
    return `[${[...items, ...(item.kind === 'never' ? [] : [`...${wrapped(item)}[]`])].join(', ')}]`;
  }

  function writeObject({ fields, rest }: ObjectShape, indent: string): string {
    if (fields.size === 0) return `{ [key: string]: ${rest ? write(rest, indent) : 'never'} }`;
    const inner = `${indent}  `;
    const lines = [...fields].map(([name, type]) => {
      const present = membersOf(type).filter((member) => member.kind !== 'absent');
      const text = [...new Set(present.map((member) => write(member, inner)))].join(' | ') || 'never';
      return `${docComment(annotationOf(type, 'description'), inner)}${inner}${keyText(name)}${hasKind(type, 'absent') ? '?' : ''}: ${text};\n`;
    });
    // TypeScript checks the named fields against the index signature too, so its type has to be `unknown`.
    return `{\n${lines.join('')}${rest ? `${inner}[key: string]: unknown;\n` : ''}${indent}}`;
  }

  return { text: write(root, indent), aliases };
}

export function docComment(text: unknown, indent: string): string {
  return typeof text === 'string'
    ? `${indent}/** ${text.trim().replace(/\s+/g, ' ').replaceAll('*/', '*\\/')} */\n`
    : '';
}

export function keyText(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
}

function sharedParts(root: Type): Set<Type> {
  const [seen, shared] = [new Set<Type>(), new Set<Type>()];
  const pending = [root];
  for (let type = pending.pop(); type; type = pending.pop()) {
    if (type.kind !== 'union' && seen.has(type)) {
      if (type.kind === 'object' || (type.kind === 'list' && partsOf(type).some((part) => partsOf(part).length > 0)))
        shared.add(type);
    } else {
      seen.add(type);
      for (const part of partsOf(type)) pending.push(part);
    }
  }
  return shared;
}

function partsOf(type: Type): Type[] {
  if (type.kind === 'union') return type.members;
  if (type.kind === 'list') return [...(type.prefix ?? []), type.item];
  if (type.kind !== 'object') return [];
  return type.fields.size === 0 && type.rest ? [type.rest] : [...type.fields.values()];
}
