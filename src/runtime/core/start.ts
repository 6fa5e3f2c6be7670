import { hash, randomUUID } from 'node:crypto';
import { canonicalJson, type Json } from '../../expr/value.ts';
import { parseActor } from '../../plan/actor.ts';
import type { Plan } from '../../plan/plan.ts';
import { isSensitive, sensitivityOf } from '../../sensitive/index.ts';
import { DuplicateStart, Refusal } from './refusal.ts';
import type { ReleaseBuild } from './releases/install.ts';
import type { RunHead } from './run-record.ts';
import type { StartRequest } from './runtime.ts';
import { validateStart } from './validation.ts';

/** What new runs begin on. */
export interface StartDefaults extends ReleaseBuild {
  environment?: string | null;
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

/** What a pruned run keeps of its input, so that its key still tells the same work from other work. */
export function inputDigest(run: string, input: Json): string {
  return hash('sha256', `${run}\n${canonicalJson(input)}`);
}
