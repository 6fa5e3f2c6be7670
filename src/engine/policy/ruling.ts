import type { Decision } from '../../plan/policy.ts';

/** On whose behalf a tool is called: the innermost workflow, and the agent that chose this call or one around it. */
export type CallOrigin = { workflow: string | null; agent: string | null; rationale: string | null };

/** What one policy says of one call. `policy` is null where none applies and the default decides. */
export interface PolicyResult {
  policy: string | null;
  decision: Decision;
  approvers?: string[];
  reason?: string;
}

/** Two rulings with the same key are met by the same approval. */
export function approvalKey({ policy, approvers }: PolicyResult): string {
  return JSON.stringify([policy, approvers]);
}

export function approversOfKey(key: string): readonly string[] | undefined {
  return JSON.parse(key)[1] ?? undefined;
}
