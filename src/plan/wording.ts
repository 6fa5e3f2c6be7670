/** `1 run`, `2 runs` */
export function pluralize(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** `a, b and 3 more` */
export function listFirstFew(names: string[], limit: number): string {
  return names.slice(0, limit).join(', ') + (names.length > limit ? ` and ${names.length - limit} more` : '');
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** At most so many UTF-16 units, the ellipsis included. The cut never halves a character. */
export function truncate(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** A step's address for a sentence. That of a deep chain of calls would bury what follows it. */
export function shortenAddress(address: string): string {
  const parts = address.split('/');
  return (parts.length > 8 ? [...parts.slice(0, 3), '…', ...parts.slice(-3)] : parts).join('/');
}

/** One UTF-16 unit as JSON and JavaScript escape it. */
export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
