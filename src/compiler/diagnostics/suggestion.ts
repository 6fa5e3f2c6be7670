import { suggest } from '../../plan/suggest.ts';
import type { RawDiagnostic } from './finding.ts';

/** Each suggestion looks through every name, so where very many are wrong only this many get one. */
export const MAX_SUGGESTIONS = 100;

export type Suggestion = Pick<RawDiagnostic, 'hint' | 'replacement'>;

/** The hint and the mend for a name that is likely a slip for one of these. */
export function didYouMean(word: string, candidates: Iterable<string>): Suggestion {
  return suggestReplacement(suggest(word, candidates));
}

export function suggestReplacement(meant: string | undefined): Suggestion {
  return meant ? { hint: `Did you mean \`${meant}\`?`, replacement: meant } : {};
}
