// Access tokens for the server, and the rights that they grant.
import type { Actor } from './runtime.ts';

/** What a token may do beyond seeing, cancelling and resuming the runs that it started. */
export const RIGHTS = ['read', 'start', 'decide', 'send', 'cancel', 'propose'] as const;
export type Right = (typeof RIGHTS)[number];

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
