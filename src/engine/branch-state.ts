// Tracks two things along each sequential branch of a run. An earlier `approval` step lets a routine that an agent
// called make a destructive call without asking again. The latest write is what a later `wait` step's event is
// attributed to.
import type { Value } from '../expr/value.ts';
import type { WriteRecord } from './write-ledger.ts';

/** What later steps need to know about the earlier steps in their branch of the run. */
export interface BranchState {
  /** Whether an `approval` step was approved. */
  readonly isApproved: boolean;
  /** The roles that could have given all of those approvals. It is undefined if none of them named roles. */
  readonly approvers: readonly string[] | undefined;
  /** The latest write. It is tracked only inside a write ledger. */
  readonly write: WriteRecord | undefined;
  /**
   * If that write is reused from an earlier attempt: the events that followed it then, and that have not been reused
   * yet.
   */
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

/** Resets the approvals to those of `start`, the state before a loop. An approval covers only its own round. */
export function withApprovalsOf(start: BranchState, latest: BranchState): BranchState {
  return start === latest ? start : { ...latest, isApproved: start.isApproved, approvers: start.approvers };
}

/** The state for a step that follows several concurrent branches, all of which began in the state `start`. */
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

/** The intersection of two lists of roles, where undefined means any role. */
export function commonRoles(
  a: readonly string[] | undefined,
  b: readonly string[] | undefined,
): readonly string[] | undefined {
  return a && b ? a.filter((role) => b.includes(role)) : (a ?? b);
}
