// The rules for starting a run, and for starting again with the same key, which are the same on every host.
import { hash, randomUUID } from 'node:crypto';
import { canonicalJson, type Json } from '../../expr/value.ts';
import { parseActor } from '../../plan/actor.ts';
import { isChat } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { isSensitive, sensitivityOf } from '../../sensitive/index.ts';
import { DuplicateStart, Refusal } from './refusal.ts';
import type { ReleaseBuild } from './releases/install.ts';
import type { RunHeader } from './run-record.ts';
import type { StartRequest } from './runtime.ts';
import { validateStart } from './validation.ts';

/** The release that new runs start on, and their default environment. */
export interface StartDefaults extends ReleaseBuild {
  environment?: string | null;
  /** The rollout that chose this release for the run, and so compares it. */
  rolloutId?: number;
}

/** Validates a request to start a run, and returns the new run's fixed fields and its input. */
export function prepareRun(
  defaults: StartDefaults,
  plan: Plan,
  request: StartRequest,
): { header: RunHeader; input: Json } {
  const { target, input } = validateStart(plan, request);
  const header = {
    id: newRunId(),
    kind: target.kind,
    name: target.name,
    key: JSON.stringify(request.key) ?? null,
    release: defaults.release,
    revision: defaults.commit,
    environment: request.environment ?? defaults.environment ?? null,
    actor: JSON.stringify(request.actor.name),
    ...(request.actor.user !== undefined && { user: JSON.stringify(request.actor.user) }),
    ...(request.chat?.conversation !== undefined && { conversation: JSON.stringify(request.chat.conversation) }),
    ...(defaults.rolloutId !== undefined && { rollout_id: defaults.rolloutId }),
    started_at: Date.now(),
  };
  return { header, input };
}

/**
 * Refuses to reuse someone else's key if the input is sensitive. Saying whether the input matches would confirm a guess
 * at it.
 */
export function requireKeyUsable(plan: Plan, earlier: RunHeader, { actor, authority = actor }: StartRequest): void {
  const [starter, requester] = [JSON.parse(earlier.actor), actor.name].map((name) => parseActor(name).person);
  // A delegated user is the same person through whichever back end.
  const isSamePerson = earlier.user
    ? earlier.user === JSON.stringify(actor.user)
    : starter === requester && actor.user === undefined;
  if (authority.administrator || isSamePerson) return;
  // A run that was started for one user must not be taken for another's, whatever its input.
  const isPersonal = !!earlier.user || actor.user !== undefined || isChat(plan, earlier);
  if (!isPersonal && !isSensitive(sensitivityOf(plan).ofRun(earlier).input)) return;
  throw new Refusal('conflict', `The key ${earlier.key} belongs to run ${earlier.id}, which someone else started.`);
}

/** Throws unless the run that already has the key was started with the same input and environment. */
export function requireSameRequest(
  earlier: RunHeader,
  isSameInput: boolean,
  header: RunHeader,
  request: StartRequest,
): void {
  if (!isSameInput || earlier.environment !== header.environment) {
    if (request.chat) throw new Refusal('conflict', 'An earlier message had this id, and it was a different message.');
    const difference = isSameInput ? 'is in another environment' : 'has other input';
    throw new Refusal('conflict', `The key ${header.key} belongs to run ${earlier.id}, which ${difference}.`);
  }
  if (request.receipt !== undefined) throw new DuplicateStart(earlier.id);
}

/**
 * A run's id has eighty random bits. That is short enough to type, and unique enough to derive idempotency keys from.
 */
function newRunId(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(24);
}

/**
 * A hash of a run's input. It outlives the input, so a later start with the same key can still be compared with a
 * pruned run.
 */
export function inputDigest(run: string, input: Json): string {
  return hash('sha256', `${run}\n${canonicalJson(input)}`);
}
