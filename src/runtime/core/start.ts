import { randomUUID } from 'node:crypto';
import type { Json } from '../../expr/value.ts';
import { parseActor } from '../../plan/actor.ts';
import type { Plan } from '../../plan/plan.ts';
import { isSensitive, sensitivityOf } from '../../sensitive/index.ts';
import type { CommitBatch } from '../embedded/driver/commit-batch.ts';
import { inputDigest } from '../embedded/store/pruning.ts';
import type { RunHead } from '../embedded/store/runs.ts';
import type { Store } from '../embedded/store/store.ts';
import { DuplicateStart, Refusal } from './refusal.ts';
import type { ReleaseBuild } from './releases/install.ts';
import type { Release } from './releases/release.ts';
import type { StartRequest } from './runtime.ts';
import { validateStart } from './validation.ts';

/** What new runs begin on. */
export interface StartDefaults extends ReleaseBuild {
  environment?: string | null;
}

/** Checks a request, and gives the work that starts its run or finds the one with its key. */
export function prepareStart(
  store: Store,
  origin: StartDefaults,
  release: Release,
  request: StartRequest,
): (turn: CommitBatch) => number {
  const { head, input } = prepareRun(origin, release.plan, request);
  return (turn) => {
    const seen = store.receipts.find(request.receipt);
    if (seen) throw new DuplicateStart(seen.run === null ? null : store.runs.get(seen.run).id);
    const earlier = head.key === null ? undefined : store.runs.withKey(head, head.key);
    if (!earlier) {
      const seq = turn.start(head, release, input);
      store.receipts.add(request.receipt, seq);
      return seq;
    }
    const digest = earlier.input_digest ?? inputDigest(earlier.id, store.journal.inputOf(earlier.seq));
    requireKeyUsable(release.plan, earlier, request);
    requireSameRequest(earlier, digest === inputDigest(earlier.id, input), head, request);
    return earlier.seq;
  };
}

export function prepareRun(origin: StartDefaults, plan: Plan, request: StartRequest): { head: RunHead; input: Json } {
  const { target, input } = validateStart(plan, request);
  const head = {
    id: newRunId(),
    kind: target.kind,
    name: target.name,
    key: JSON.stringify(request.key) ?? null,
    release: origin.release,
    revision: origin.commit,
    environment: request.environment ?? origin.environment ?? null,
    actor: JSON.stringify(request.actor.name),
    started_at: Date.now(),
  };
  return { head, input };
}

/** Being told whether a run has the same input would confirm a guess at what its masks hide. */
export function requireKeyUsable(plan: Plan, earlier: RunHead, { actor, authority = actor }: StartRequest): void {
  const [starter, asker] = [JSON.parse(earlier.actor), actor.name].map((name) => parseActor(name).person);
  if (authority.administrator || starter === asker || !isSensitive(sensitivityOf(plan).ofRun(earlier).input)) return;
  throw new Refusal('conflict', `The key ${earlier.key} belongs to run ${earlier.id}, which someone else started.`);
}

/** Throws, unless the run that has the key already is the answer to this request. */
export function requireSameRequest(earlier: RunHead, isSameInput: boolean, head: RunHead, request: StartRequest): void {
  if (!isSameInput || earlier.environment !== head.environment) {
    const difference = isSameInput ? 'is in another environment' : 'has other input';
    throw new Refusal('conflict', `The key ${head.key} belongs to run ${earlier.id}, which ${difference}.`);
  }
  if (request.receipt !== undefined) throw new DuplicateStart(earlier.id);
}

/** Eighty random bits: short enough to type, and unique enough to make idempotency keys from. */
function newRunId(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(24);
}
