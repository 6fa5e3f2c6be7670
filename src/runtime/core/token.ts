// Access tokens for the server, and the rights that they grant.
import type { Actor } from './runtime.ts';

/** What a token may do beyond seeing, cancelling and resuming the runs that it started. */
export const RIGHTS = ['read', 'start', 'decide', 'send', 'cancel', 'propose', 'chat', 'delegate'] as const;
export type Right = (typeof RIGHTS)[number];

/** Either right lets a token hold conversations. */
export const CHAT_RIGHTS: Right[] = ['chat', 'start'];

/** A token needs one of these to name a run or a wait, so that a chat's user cannot even learn that one exists. */
export const RUN_RIGHTS: Right[] = ['read', 'start', 'decide', 'send', 'cancel', 'propose'];

/**
 * The rights that a person needs. `send` and `cancel` affect other people's runs, so they must be granted explicitly.
 */
export const DEFAULT_RIGHTS: Right[] = ['read', 'start', 'decide'];

export interface TokenGrant {
  name: string;
  /** The roles are matched against a wait's `approvers` and a workflow's `starters`. */
  roles: string[];
  /** The rights that the token grants. */
  can: Right[];
  administrator: boolean;
}

export interface AccessToken extends TokenGrant {
  created_at: string;
  revoked_at: string | null;
}

/** The grant of whoever holds the token in TENON_TOKEN. */
export const ADMINISTRATOR: TokenGrant = { name: 'administrator', roles: [], can: [...RIGHTS], administrator: true };

/** Either right gives access to the inbox, because `cancel` allows deciding interrupted calls. */
export const DECIDING_RIGHTS: Right[] = ['decide', 'cancel'];

export function actorOfGrant({ name, roles, administrator, can }: TokenGrant): Actor {
  return { name, roles, administrator, decides: can.includes('decide'), cancels: can.includes('cancel') };
}
