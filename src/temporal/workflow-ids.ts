// The ids of the workflows that runs share.
import { hash } from 'node:crypto';
import type { ConversationAddress } from '../runtime/core/conversations.ts';
import type { CoordinatorAddress } from './protocol.ts';

export const LOCK_COORDINATOR: CoordinatorAddress = { type: 'tenon:locks', id: 'tenon/locks' };

/** Hashes text for use in a workflow id. Text from users can be too long for an id, and may be sensitive. */
export function hashForId(...parts: (string | null)[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, 32);
}

export function rateCoordinatorOf(tool: string): CoordinatorAddress {
  return { type: 'tenon:rate', id: `tenon/rate/${tool}` };
}

export function costCoordinatorOf(day: string): CoordinatorAddress {
  return { type: 'tenon:cost', id: `tenon/cost/${day}` };
}

export function eventCoordinatorOf({ event, key }: { event: string; key: string }): CoordinatorAddress {
  return { type: 'tenon:events', id: `tenon/events/${hashForId(event, key)}` };
}

/** What the ids of an owner's conversations begin with, or of those among them that have one id. */
export function conversationIdPrefix(owner: string, id?: string): string {
  return `tenon/conversation/${hashForId(owner)}/${id === undefined ? '' : `${hashForId(id)}/`}`;
}

export function conversationCoordinatorOf({ owner, id, name }: ConversationAddress): CoordinatorAddress {
  return { type: 'tenon:conversation', id: conversationIdPrefix(owner, id) + hashForId(name) };
}
