// Authenticates a request by its bearer token, and checks what the token may do.
import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { parseActor } from '../plan/actor.ts';
import { Refusal } from '../runtime/core/refusal.ts';
import type { Actor, Run, Viewer } from '../runtime/core/runtime.ts';
import { ADMINISTRATOR, actorOfGrant, type Right, type TokenGrant } from '../runtime/core/token.ts';
import { validateLabel } from '../runtime/core/validation.ts';
import { hashToken } from '../runtime/embedded/store/tokens.ts';
import type { ServerBackend } from './context.ts';
import { HttpError } from './errors.ts';

/** The sender of a request. Who may approve or reject a wait is not checked here, but by the runtime. */
export class ApiCaller {
  readonly grant: TokenGrant;
  readonly actor: Actor;
  readonly isStillValid: () => boolean;

  constructor(grant: TokenGrant, isStillValid: () => boolean, user?: string) {
    this.grant = grant;
    this.actor = { ...actorOfGrant(grant), ...(user !== undefined && { user }) };
    this.isStillValid = isStillValid;
  }

  can(right: Right | 'administrator'): boolean {
    // An administrator's token may be older than a right.
    return this.grant.administrator || (right !== 'administrator' && this.grant.can.includes(right));
  }

  require(right: Right | 'administrator', action = 'do this'): void {
    if (this.can(right)) return;
    const needed = right === 'administrator' ? "an administrator's token" : `a token made with --can ${right}`;
    throw new Refusal('forbidden', `${this.grant.name} may not ${action}. That needs ${needed}.`);
  }

  /** Returns the caller as the request's `Tenon-User` header says, if it has one. */
  forUserOf(request: IncomingMessage): ApiCaller {
    const { origin, 'sec-fetch-site': site, 'tenon-user': header } = request.headers;
    if (header === undefined) return this;
    this.require('delegate', 'send Tenon-User');
    // Browsers add these headers, and a page cannot remove them. Node's `fetch` sends neither.
    if (origin !== undefined || site !== undefined)
      throw new Refusal('forbidden', 'A browser may not send Tenon-User, since its user could name anyone.');
    const bytes = Buffer.from(header as string, 'latin1');
    if (!isUtf8(bytes) || request.headersDistinct['tenon-user']?.length !== 1)
      throw new Refusal('invalid', 'Tenon-User must be given once, in UTF-8.');
    const user = bytes.toString();
    validateLabel('Tenon-User', user);
    return new ApiCaller(this.grant, this.isStillValid, user);
  }

  /** The runs behind a conversation hold its tools' arguments and results, which the right `chat` does not give. */
  get hasOwnRuns(): boolean {
    return this.can('start') || !this.can('chat');
  }

  /** Whether this caller started the run, either directly or through an MCP client, and for the user that it names. */
  private isStarterOf(run: Run): boolean {
    const { name, user = run.user } = this.actor;
    return this.hasOwnRuns && parseActor(run.actor).person === name && user === run.user;
  }

  maySee(run: Run): boolean {
    return this.isStarterOf(run) || this.can('read');
  }

  /** Requires a right, unless the caller started the run. */
  requireForRun(run: Run, right: Right, verb: string): void {
    if (!this.isStarterOf(run))
      this.require(right, `${verb} a run${this.hasOwnRuns ? ' that someone else started' : ''}`);
  }

  /** Tells the runtime whom to mask sensitive data for. Only an administrator may ask to see that data. */
  viewer(reveal = false): Viewer {
    if (reveal) this.require('administrator', 'reveal sensitive data');
    return { actor: this.actor, reveal };
  }

  /** Call this after every `await` that can take long, so that revoking a token also stops requests in progress. */
  requireValidToken(): void {
    if (!this.isStillValid()) throw revokedTokenError();
  }
}

export const revokedTokenError = (): HttpError => new HttpError('unauthorized', 'The token was revoked.');

/** The caller on paths that need no token. It has no name and no rights. */
export const ANONYMOUS = new ApiCaller({ name: '', roles: [], can: [], administrator: false }, () => true);

/** Returns a function that finds the caller from an Authorization header, and throws if the token is not valid. */
export function createAuthenticator(
  { grantOf }: ServerBackend,
  administratorToken: string | undefined,
): (header: string | undefined) => ApiCaller {
  const administrator = new ApiCaller(ADMINISTRATOR, () => true);
  // Only hashes are compared, so the time that a comparison takes reveals nothing about a token.
  const administratorDigest = administratorToken && hashToken(administratorToken);
  return (header = '') => {
    const [, secret] = /^Bearer +(.+)$/i.exec(header) ?? [];
    if (secret === undefined) {
      const advice = 'Send "Authorization: Bearer TOKEN". The command `token create NAME` makes one.';
      throw new HttpError('unauthorized', `A token is needed. ${advice}`);
    }
    const digest = hashToken(secret);
    if (digest === administratorDigest) return administrator;
    const grant = grantOf(digest);
    if (!grant) throw new HttpError('unauthorized', 'The token is unknown, or was revoked.');
    return new ApiCaller(grant, () => grantOf(digest) !== undefined);
  };
}
