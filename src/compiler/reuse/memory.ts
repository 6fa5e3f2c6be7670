import { LastScan } from '../code/last-scan.ts';
import type { RawDiagnostic } from '../diagnostics/finding.ts';
import type { LocatedFiles } from '../diagnostics/resolve.ts';
import { OriginTables } from '../origins.ts';

/** Something that a piece of work looked up, and what it found. */
export type Lookup = [topic: string, question: unknown, answer: unknown];

export interface Work {
  lookups: Lookup[];
  findings: RawDiagnostic[];
  value: unknown;
}

/** What compilations of several versions of one catalog share, so that each does only the work that is new. */
export class IncrementalCache {
  readonly places = new OriginTables({ isLasting: true });
  readonly scan = new LastScan();
  readonly located: LocatedFiles = new Map();
  /** The work of the latest compilation, by key. */
  work = new Map<string, Work>();
}
