// Formats types and paths for messages.
import { isIdentifier } from '../expr/show.ts';
import { type ListShape, literalOf, type ObjectShape, type Type } from './type.ts';
import { hasKind, withoutAbsent } from './union.ts';

const MAX_PARTS = 8;
const MAX_CHARACTERS = 60;

/** Formats a type as TypeScript would, abbreviating the parts that are deep or long. */
export function showType(type: Type, depth = 2): string {
  const value = literalOf(type);
  if (value !== undefined) {
    const text = JSON.stringify(value);
    return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS)}…"` : text;
  }
  switch (type.kind) {
    case 'number':
      return type.integer ? 'integer' : 'number';
    case 'error':
      return 'unknown';
    case 'list':
      return depth < 0 ? 'list' : showList(type, depth);
    case 'object':
      return depth <= 0 ? 'object' : showObject(type, depth);
    case 'union':
      return [...new Set(showSome(type.members, (member) => showType(member, depth)))].join(' | ');
    default:
      return type.kind;
  }
}

function showSome<T>(parts: T[], show: (part: T) => string): string[] {
  const shown = parts.slice(0, MAX_PARTS).map(show);
  return parts.length > MAX_PARTS ? [...shown, `… ${parts.length - MAX_PARTS} more`] : shown;
}

function showList({ prefix = [], item }: ListShape, depth: number): string {
  const parts = showSome(prefix, (part) => showType(part, depth - 1));
  if (item.kind === 'never') return `[${parts.join(', ')}]`;
  const shown = showType(item, item.kind === 'object' ? depth : depth - 1);
  const rest = item.kind === 'union' ? `(${shown})[]` : `${shown}[]`;
  return parts.length > 0 ? `[${parts.join(', ')}, ...${rest}]` : rest;
}

function showObject({ fields, rest }: ObjectShape, depth: number): string {
  if (fields.size === 0 && rest?.kind === 'unknown') return 'object';
  const parts = showSome([...fields], ([name, field]) => {
    const isOptional = field.kind === 'union' && hasKind(field, 'absent');
    const shown = showType(isOptional ? withoutAbsent(field) : field, depth - 1);
    return `${isIdentifier(name) ? name : JSON.stringify(name)}${isOptional ? '?' : ''}: ${shown}`;
  });
  if (rest) parts.push(`[key: string]: ${showType(rest, depth - 1)}`);
  return parts.length > 0 ? `{ ${parts.join(', ')} }` : '{}';
}

/** A field name, a position in a list, or `null` for any item or any undeclared field. */
export type PathSegment = string | number | null;

/** Formats a path, such as `to.lines[0].sku`. Any item is shown as `tags[]`. */
export function showPath(path: PathSegment[]): string {
  return path
    .map((segment, at) => {
      if (typeof segment === 'string' && isIdentifier(segment)) return at === 0 ? segment : `.${segment}`;
      return segment === null ? '[]' : `[${JSON.stringify(segment)}]`;
    })
    .join('');
}
