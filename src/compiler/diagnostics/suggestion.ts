import { suggest } from '../../plan/suggest.ts';
import type { Finding } from './finding.ts';

/** Each suggestion looks through every name, so where very many are wrong only this many get one. */
export const MAX_SUGGESTIONS = 100;

export type Advice = Pick<Finding, 'hint' | 'replacement'>;

/** The hint and the mend for a name that is likely a slip for one of these. */
export function didYouMean(word: string, candidates: Iterable<string>): Advice {
  return proposing(suggest(word, candidates));
}

export function proposing(meant: string | undefined): Advice {
  return meant ? { hint: `Did you mean \`${meant}\`?`, replacement: meant } : {};
}
