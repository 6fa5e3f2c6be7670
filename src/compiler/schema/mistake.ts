import type { RawDiagnostic } from '../diagnostics/finding.ts';
import type { Suggestion } from '../diagnostics/suggestion.ts';

/** Reports an `invalid-schema` finding. */
export type SchemaReporter = (mistake: Omit<RawDiagnostic, 'code'>) => void;

/** Findings in a schema quote as JSON does. */
export function suggestQuoted(meant: string | undefined): Suggestion {
  return meant === undefined ? {} : { hint: `Did you mean "${meant}"?`, replacement: meant };
}
