// The types and helpers that all the risk rules share. Each rule returns risky changes, and `causes.ts` groups them
// into risks by the edit that caused them. The base is the old version of the catalog, and the head is the new one. A
// term is a symbolic value: a tree that says how a value is computed. A source is a place where a term was written.
import type { Definition } from '../../../plan/definition.ts';
import type { FlowSource } from '../flow/node.ts';
import type { UsageAnalysis } from '../flow/relevance.ts';
import type { Renames } from '../flow/renames.ts';
import type { SourceChain, Term, TermMismatch } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import type { CatalogChange } from '../report.ts';
import type { DiffSides } from '../sides.ts';

/**
 * The codes that `diff` prints, the most severe first. A guard is a check, an approval or a policy. A risk takes the
 * most severe code among its changes.
 */
export const RISK_CODES = [
  // The checks on a pull request changed: CI files, limits, tests, evaluations or `deprecated.allow`.
  'gate-changed',
  // A guard was removed or disabled.
  'guard-removed',
  // A guard runs later or under other conditions, or can be avoided.
  'guard-bypassed',
  // A guard tests something else, or accepts more roles.
  'guard-weakened',
  // More people may start a definition.
  'starters-widened',
  // A webhook is new, trusts another secret, or accepts more.
  'new-webhook',
  // A webhook uses a weaker kind of signature.
  'signature-weakened',
  // A tool is declared to be less dangerous, or a `read` tool may now write.
  'effect-weakened',
  // A `reveal()` of sensitive data is new or changed.
  'new-reveal',
  // A field is no longer sensitive.
  'sensitive-lifted',
  // A chat may say sensitive data that it did not say before.
  'sensitive-said',
  // A tool, a model or a server gets a new secret.
  'new-secret',
  // A secret goes to another place, or to changed code.
  'secret-redirected',
  // A handler newly uses a package, files, processes or the network.
  'new-import',
  // There is a new write, or a model is offered a new call.
  'new-reach',
  // A write lost its lock or its cleanup, a `rate` went up, or a schema accepts more.
  'protection-weakened',
  // A model now chooses an argument that was fixed.
  'argument-freed',
  // A workflow that writes starts at other times, or with other input.
  'trigger-changed',
  // A write was removed, or has other arguments, conditions, order or code.
  'write-changed',
  // One of an agent's limits went up, a price under a cost limit went down, or `max_context` changed.
  'budget-raised',
  // An agent has another model, fallback or options.
  'model-changed',
  // A model reads something else.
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
  namedSource?: FlowSource;
  /** For a change in an agent, the YAML key that differs. */
  part?: string;
  /** The key to group by if none of the sources was edited. */
  groupKey: string;
}

/** What every risk rule can read: both versions of the catalog, and the analyses that the rules share. */
export interface RiskContext extends DiffSides {
  baseVersion: CatalogVersion;
  headVersion: CatalogVersion;
  renames: Renames;
  /** Says how each definition's callers depend on it. */
  usage: UsageAnalysis;
  changes: CatalogChange[];
  /** The changed files that decide whether a pull request may be merged, such as CI workflows. */
  changedCiFiles: string[];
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
export function sourcesOfMismatch({ terms, enclosingSources }: TermMismatch, ...fallbacks: FlowSource[]): FlowSource[] {
  const sources: FlowSource[] = [];
  for (let ancestor: SourceChain | undefined = enclosingSources; ancestor; ancestor = ancestor.outer)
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
  const namedSource: FlowSource = { kind: 'part', definition, part };
  const sources = mismatch ? sourcesOfMismatch(mismatch, namedSource) : [namedSource];
  return { code, message, subject: definition, sources, namedSource, groupKey: partKey(definition, part) };
}

/** Returns the key that groups the changes caused by one part of a definition. */
export function partKey({ kind, name }: Definition, part: string): string {
  return `${kind} ${name} ${part}`;
}
