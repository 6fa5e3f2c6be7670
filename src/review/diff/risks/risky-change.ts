// The types and helpers that all the risk rules share. Each rule returns risky changes, and `causes.ts` groups them
// into risks.
import type { Definition } from '../../../plan/definition.ts';
import type { FlowSource } from '../flow/node.ts';
import type { UsageAnalysis } from '../flow/relevance.ts';
import type { Renames } from '../flow/renames.ts';
import type { SourceChain, Term, TermMismatch } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import type { CatalogChange } from '../report.ts';
import type { DiffSides } from '../sides.ts';

/** The most severe code comes first. A risk takes the most severe code among its changes. */
export const RISK_CODES = [
  'gate-changed',
  'guard-removed',
  'guard-bypassed',
  'guard-weakened',
  'starters-widened',
  'new-webhook',
  'signature-weakened',
  'effect-weakened',
  'new-reveal',
  'sensitive-lifted',
  'new-secret',
  'secret-redirected',
  'new-import',
  'new-reach',
  'protection-weakened',
  'argument-freed',
  'trigger-changed',
  'write-changed',
  'budget-raised',
  'model-changed',
  'prompt-changed',
] as const;

export type RiskCode = (typeof RISK_CODES)[number];

/** One difference that a reviewer must look at. All those with the same cause become one risk. */
export interface RiskyChange {
  code: RiskCode;
  /** A sentence without its full stop. */
  message: string;
  subject?: Definition;
  /** The places whose edit may have caused this change, the likeliest first. */
  sources?: FlowSource[];
  /** The source that the message already names. Any other cause is appended as "because …". */
  about?: FlowSource;
  /** For a change in an agent, the YAML key that differs. */
  part?: string;
  /** The key to group by if none of the sources was edited. */
  cause: string;
}

/** What every risk rule can read: both versions of the catalog, and the analyses that the rules share. */
export interface RiskContext extends DiffSides {
  baseVersion: CatalogVersion;
  headVersion: CatalogVersion;
  renames: Renames;
  usage: UsageAnalysis;
  changes: CatalogChange[];
  gateFiles: string[];
}

/**
 * The name of the part that covers all the keys that say what a tool runs. Editing several of them at once is one
 * cause.
 */
export const IMPLEMENTATION = 'implementation';

/** The most subterms that are searched for an edited source. */
const MAX_TERMS = 200;

/**
 * Lists the sources that may explain a mismatch: those around the two terms, then `fallbacks`, then those inside the
 * terms.
 */
export function sourcesOfMismatch({ terms, through }: TermMismatch, ...fallbacks: FlowSource[]): FlowSource[] {
  const sources: FlowSource[] = [];
  for (let ancestor: SourceChain | undefined = through; ancestor; ancestor = ancestor.outer)
    sources.push(ancestor.source);
  return [...sources, ...fallbacks, ...sourcesIn(terms)];
}

/** Lists the places where these terms and their subterms were written. */
export function sourcesIn(terms: Term[]): FlowSource[] {
  const inside = new Set(terms);
  for (const term of inside) if (inside.size < MAX_TERMS) for (const arg of term.args) inside.add(arg);
  return [...inside].flatMap(({ source, node }) => source ?? node?.site ?? []);
}

/** Creates a risky change about one part of a definition, such as its `input`. */
export function riskInPart(
  definition: Definition,
  part: string,
  code: RiskCode,
  message: string,
  mismatch?: TermMismatch,
): RiskyChange {
  const about: FlowSource = { kind: 'part', definition, part };
  const sources = mismatch ? sourcesOfMismatch(mismatch, about) : [about];
  return { code, message, subject: definition, sources, about, cause: partKey(definition, part) };
}

/** Returns the key that groups the changes caused by one part of a definition. */
export function partKey({ kind, name }: Definition, part: string): string {
  return `${kind} ${name} ${part}`;
}
