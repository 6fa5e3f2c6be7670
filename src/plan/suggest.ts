// Finds the "Did you mean …?" suggestion for a misspelt name.
import { distance } from 'fastest-levenshtein';

/** The candidate that `word` is most likely a typo of, if any is close enough. */
export function suggest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = looseName(word);
  let best: string | undefined;
  let bestDistance = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const normalized = looseName(candidate);
    if (Math.abs(normalized.length - typed.length) >= bestDistance) continue;
    const found = isTransposition(typed, normalized) ? 1 : distance(typed, normalized);
    if (found < bestDistance) [best, bestDistance] = [candidate, found];
  }
  return best;
}

/** A name in lower case and without `-` and `_`, which are differences that people overlook. */
export function looseName(word: string): string {
  return word.toLowerCase().replace(/[-_]/g, '');
}

/** Whether two adjacent letters are swapped. That counts as one typo, although its edit distance is two. */
function isTransposition(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at < a.length - 1 && a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
}
