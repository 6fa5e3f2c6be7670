import type { Value } from '../expr/value.ts';
import type { WriteRecord } from './write-ledger.ts';

/** What came before a step in its own branch of the run, as far as later steps depend on it. */
export interface BranchState {
  /** Whether an `approval` step was approved. */
  readonly isApproved: boolean;
  /** The roles that could have given all of those approvals. Undefined if none of them named roles. */
  readonly approvers: readonly string[] | undefined;
  /** The latest write, inside a ledger. */
  readonly write: WriteRecord | undefined;
  /** If that write was kept from an earlier attempt: the events that answered it, and that no wait has had again. */
  readonly events: Map<string, Value[]> | undefined;
}

export const INITIAL_BRANCH_STATE: BranchState = {
  isApproved: false,
  approvers: undefined,
  write: undefined,
  events: undefined,
};

/** Steps that run one after another share a branch. Each item of a loop and each step of `parallel` has its own. */
export interface RunBranch {
  state: BranchState;
}

export function afterApproval(before: BranchState, approvers: readonly string[] | undefined): BranchState {
  return { ...before, isApproved: true, approvers: commonRoles(before.approvers, approvers) };
}

export function afterWrite(before: BranchState, write: WriteRecord): BranchState {
  const events = write.events && new Map([...write.events].map(([wait, values]) => [wait, [...values]]));
  return { ...before, write, events };
}

/** An approval in one round of a loop does not cover the next round. `start` is what preceded the first. */
export function withApprovalsOf(start: BranchState, latest: BranchState): BranchState {
  return start === latest ? start : { ...latest, isApproved: start.isApproved, approvers: start.approvers };
}

/** What precedes a step that follows all of these branches, each of which began at `start`. */
export function joinBranches(start: BranchState, ends: Iterable<BranchState>): BranchState {
  let joined = start;
  for (const end of ends) {
    if (end === start) continue;
    const { write, events } = end.write === start.write ? joined : end;
    const approvers = commonRoles(joined.approvers, end.approvers);
    joined = { isApproved: joined.isApproved || end.isApproved, approvers, write, events };
  }
  return joined;
}

/** Undefined stands for any role. */
export function commonRoles(
  a: readonly string[] | undefined,
  b: readonly string[] | undefined,
): readonly string[] | undefined {
  return a && b ? a.filter((role) => b.includes(role)) : (a ?? b);
}
