import type { Actor } from './runtime.ts';

/** What a token may do beyond seeing, cancelling and resuming the runs that it started. */
export const RIGHTS = ['read', 'start', 'decide', 'send', 'cancel', 'propose'] as const;
export type Right = (typeof RIGHTS)[number];

/** What a person needs. Sending events and cancelling reach into other people's runs, so they must be asked for. */
export const DEFAULT_RIGHTS: Right[] = ['read', 'start', 'decide'];

export interface TokenGrant {
  name: string;
  /** Matched against a wait's `approvers` and a workflow's `starters`. */
  roles: string[];
  can: Right[];
  administrator: boolean;
}

export interface AccessToken extends TokenGrant {
  created_at: string;
  revoked_at: string | null;
}

/** Who holds TENON_TOKEN. */
export const ADMINISTRATOR: TokenGrant = { name: 'administrator', roles: [], can: [...RIGHTS], administrator: true };

/** Either right opens the inbox: `cancel` decides interrupted calls. */
export const DECIDING_RIGHTS: Right[] = ['decide', 'cancel'];

export function actorOfGrant({ name, roles, administrator, can }: TokenGrant): Actor {
  return { name, roles, administrator, decides: can.includes('decide'), cancels: can.includes('cancel') };
}
