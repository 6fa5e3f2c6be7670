// `finally`, undos and rollbacks: how they run, and what a later attempt may still rely on after them.
import type { Value } from '../expr/value.ts';
import type { Block } from '../plan/step.ts';
import type { BlockContext, StepContext, StepWork } from './context.ts';
import { fail } from './exits.ts';
import type { Task } from './scheduler.ts';
import { CancelScope } from './scheduler.ts';
import { type WriteRecord, withLedger } from './write-ledger.ts';

/** The code of a failure that stops an attempt from running on a write that may have been taken back. */
export const UNSAFE_RETRY = 'unsafe_retry';

/** One execution of a block that has a `finally`, inside a ledger. */
export interface FinallyScope {
  block: Block;
  /** A write that was kept from an earlier attempt, although this block's `finally` has written since. */
  staleWrite: WriteRecord | undefined;
}

/** Cleaning up goes on even though the work around it was stopped, and keeps no write of an earlier attempt. */
export function runCleanup(context: BlockContext, countsSteps: boolean, work: StepWork<BlockContext>): Task<Value> {
  const shielded = { ...context, cancelScope: new CancelScope(), countsSteps, finallyScopes: [] };
  return context.ledger ? withLedger(shielded, { kind: 'cleanup' }, work) : work(shielded);
}

/** Nobody can tell which of these writes the block's cleanup took back, so each of them may have been. */
export function markCleanedUp(block: Block, writes: readonly WriteRecord[]): void {
  for (const write of writes) {
    write.cleanedUpBy ??= new Set();
    write.cleanedUpBy.add(block);
  }
}

/** Takes down that the attempt relies on a write of an earlier one. */
export function checkReusedWrite(context: StepContext, write: WriteRecord): void {
  if (!write.cleanedUpBy) return;
  const scopes = context.finallyScopes.filter(({ block }) => write.cleanedUpBy?.has(block));
  for (const scope of scopes) scope.staleWrite ??= write;
  if (scopes.length < write.cleanedUpBy.size) failAsUnsafeRetry(context, write);
}

/**
 * For a step that is about to reach outside. Making a stale write again could double it, and going on without it could
 * be wrong, so the attempt fails. `validate` refuses a `retry` that could get here; a fallback or an agent still can.
 */
export function requireNoStaleWrite(context: StepContext): void {
  for (const { staleWrite } of context.finallyScopes) if (staleWrite) failAsUnsafeRetry(context, staleWrite);
}

function failAsUnsafeRetry({ machine }: StepContext, { site }: WriteRecord): void {
  if (machine.isFormat1) return;
  fail(
    UNSAFE_RETRY,
    `The write of ${site.address} was made earlier, and a \`finally\` or a rollback may have taken it back since. Tenon neither repeats it nor goes on without it. Give that step an \`undo\`.`,
  );
}
