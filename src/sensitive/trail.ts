import type { Expr } from '../expr/tree.ts';
import type { Definition, Routine, Tool } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';

/** What an expression is for. */
export type ExpressionRole = 'with' | 'value' | 'result' | 'for_each' | 'from' | 'message' | 'lock' | 'key' | 'prompt';

/** One move of data, on its way from where it is marked. Without `step`, a read is in the definition's `result` or a trigger. */
export type ProvenanceHop =
  | { type: 'read'; expr: Expr; use: ExpressionRole; definition: Routine; step?: Step }
  /** From the input of something that cannot be seen into, to its output or to its errors. */
  | { type: 'through' | 'failure'; definition: Definition }
  /** An agent's model sees it, and may pass it to one of the calls that it can choose. */
  | { type: 'seen' | 'chosen'; definition: Routine; step: Step }
  | { type: 'exposed'; definition: Tool };

/** Hops in order. Joining two takes no time, however long they are. */
export type Provenance = ProvenanceHop | { type: 'both'; first: Provenance; second: Provenance } | undefined;

export function concatProvenance(first: Provenance, second: Provenance): Provenance {
  return first && second ? { type: 'both', first, second } : (first ?? second);
}

/** Each hop once: a loop or a second call of one skill adds nothing to the story. */
export function hopsOf(trail: Provenance): ProvenanceHop[] {
  const seen = new Set<Provenance>();
  const hops: ProvenanceHop[] = [];
  for (const stack = [trail]; stack.length > 0; ) {
    const next = stack.pop();
    if (!next || seen.has(next)) continue;
    seen.add(next);
    if (next.type === 'both') stack.push(next.second, next.first);
    else hops.push(next);
  }
  return hops;
}
