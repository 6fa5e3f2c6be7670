// Runs cleanups (a `finally`, an undo or a skill's rollback), and keeps a later attempt from relying on a write that a
// cleanup may have reversed.
import type { Value } from '../expr/value.ts';
import type { Block } from '../plan/step.ts';
import type { BlockContext, StepContext, StepWork } from './context.ts';
import { fail } from './exits.ts';
import type { Coroutine } from './scheduler.ts';
import { CancelScope } from './scheduler.ts';
import { type WriteRecord, withLedger } from './write-ledger.ts';

/** The error code for an attempt that would depend on a write that a cleanup may have reversed. */
export const UNSAFE_RETRY = 'unsafe_retry';

/** One execution of a block that has a `finally`. It is tracked only inside a write ledger. */
export interface FinallyScope {
  block: Block;
  /** A write that is reused from an earlier attempt, although this block's `finally` has made a write since. */
  staleWrite: WriteRecord | undefined;
}

/** Runs a cleanup. It runs even if the enclosing work was stopped, and it never reuses an earlier attempt's writes. */
export function runCleanup(
  context: BlockContext,
  countsSteps: boolean,
  work: StepWork<BlockContext>,
): Coroutine<Value> {
  const shielded = { ...context, cancelScope: new CancelScope(), countsSteps, finallyScopes: [] };
  return context.ledger ? withLedger(shielded, { kind: 'cleanup' }, work) : work(shielded);
}

/** Marks the writes as possibly reversed by the block's cleanup. The engine cannot tell which of them really were. */
export function markCleanedUp(block: Block, writes: readonly WriteRecord[]): void {
  for (const write of writes) {
    write.cleanedUpBy ??= new Set();
    write.cleanedUpBy.add(block);
  }
}

/**
 * Called when an attempt reuses a write of an earlier attempt. If a cleanup may have reversed the write, the enclosing
 * scopes of that cleanup are marked as stale. If the attempt is outside such a scope, it fails at once.
 */
export function checkReusedWrite(context: StepContext, write: WriteRecord): void {
  if (!write.cleanedUpBy) return;
  const scopes = context.finallyScopes.filter(({ block }) => write.cleanedUpBy?.has(block));
  for (const scope of scopes) scope.staleWrite ??= write;
  if (scopes.length < write.cleanedUpBy.size) failAsUnsafeRetry(context, write);
}

/**
 * Fails a step that is about to call a tool or wait for an event while it depends on a stale write. Repeating that
 * write could double its effect, and going on without it could be wrong. `validate` rejects a `retry` that could get
 * here, but a fallback or an agent still can.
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
