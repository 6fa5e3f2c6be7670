import type { Definition } from '../../../plan/definition.ts';
import type { FlowSource } from '../flow/node.ts';
import type { UsageAnalysis } from '../flow/relevance.ts';
import type { Renames } from '../flow/renames.ts';
import type { SourceChain, Term, TermMismatch } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import type { CatalogChange } from '../report.ts';
import type { DiffSides } from '../sides.ts';

/** The gravest first. A risk has the code of the gravest thing that its cause leads to. */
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

/** One difference that matters. Those with one cause make one risk. */
export interface RiskyChange {
  code: RiskCode;
  /** A sentence without its full stop. */
  message: string;
  subject?: Definition;
  /** Where the edit behind it may be, the likeliest first. */
  sources?: FlowSource[];
  /** The source that the message itself speaks of. Any other cause is named after it. */
  about?: FlowSource;
  /** The key of an agent that differs. */
  part?: string;
  /** The cause, where none of the sources was edited. */
  cause: string;
}

export interface RiskContext extends DiffSides {
  old: CatalogVersion;
  now: CatalogVersion;
  renames: Renames;
  uses: UsageAnalysis;
  changes: CatalogChange[];
  gateFiles: string[];
}

/** The part of a tool that says what it runs. A change to several of those keys at once is one cause. */
export const IMPLEMENTATION = 'implementation';

/** How far into two terms that differ an edited source is looked for. */
const MOST_TERMS = 200;

/** What the terms came through, then `own`, then what they are made of. */
export function sourcesOfMismatch({ terms, through }: TermMismatch, ...own: FlowSource[]): FlowSource[] {
  const sources: FlowSource[] = [];
  for (let at: SourceChain | undefined = through; at; at = at.outer) sources.push(at.source);
  return [...sources, ...own, ...sourcesIn(terms)];
}

export function sourcesIn(terms: Term[]): FlowSource[] {
  const inside = new Set(terms);
  for (const one of inside) if (inside.size < MOST_TERMS) for (const arg of one.args) inside.add(arg);
  return [...inside].flatMap(({ source, node }) => source ?? node?.site ?? []);
}

/** A finding about one key of a definition. */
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

export function partKey({ kind, name }: Definition, part: string): string {
  return `${kind} ${name} ${part}`;
}
