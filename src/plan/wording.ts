// Small helpers for the text of messages.
/** A count with its noun, such as `1 run` or `2 runs`. */
export function pluralize(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** Lists up to `limit` names and counts the rest, such as `a, b and 3 more`. */
export function listFirstFew(names: string[], limit: number): string {
  return names.slice(0, limit).join(', ') + (names.length > limit ? ` and ${names.length - limit} more` : '');
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Shortens text to at most `maxLength` UTF-16 code units, including the ellipsis. It never splits a surrogate pair. */
export function truncate(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Shortens the address of a step in a deep chain of calls, so that it does not drown the rest of a message. */
export function shortenAddress(address: string): string {
  const parts = address.split('/');
  return (parts.length > 8 ? [...parts.slice(0, 3), '…', ...parts.slice(-3)] : parts).join('/');
}

/** Escapes one UTF-16 code unit as JSON and JavaScript do, such as `\u00e9`. */
export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
