import { buildPath, type QueryParams } from '../routing.ts';

/** A refusal of the API, or with the code `unreachable`, the lack of an answer. */
export class ApiError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }

  /** Whether the request may have had its effect all the same. */
  get isUncertain(): boolean {
    return this.code === 'unreachable' || this.code === 'internal';
  }
}

/** The codes that Tenon itself sends with a status from 500. */
const OWN_SERVER_ERROR_CODES = ['internal', 'stopping'];

const throwUnreachable = (): never => {
  throw new ApiError('unreachable', 'The server does not answer.');
};

export const apiPath = (parts: string[], query?: QueryParams): string => buildPath(['api', ...parts], query);

/** Gives a reply that is no refusal. A stored token that the server no longer knows signs its holder out. */
export async function request(path: string, init: RequestInit = {}, token = currentToken()): Promise<Response> {
  if (token === null) throw new ApiError('unauthorized', 'You are signed out.');
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(path, { ...init, headers, cache: 'no-store' }).catch(throwUnreachable);
  if (response.ok) return response;
  const { error } = (await response.json().catch(() => null)) ?? {};
  // A proxy's error, in whatever form, does not say what the server did.
  if (typeof error?.code !== 'string' || (response.status >= 500 && !OWN_SERVER_ERROR_CODES.includes(error.code))) {
    throw new ApiError('unreachable', `The server answered with status ${response.status}.`);
  }
  if (error.code === 'unauthorized' && token === currentToken()) signOut(error.message);
  throw new ApiError(error.code, error.message);
}

/** Whatever is on the page is loaded again afterwards, also after a refusal: someone else may have been first. */
export async function post<T>(path: string, body: object = {}): Promise<T> {
  try {
    return await (await request(path, { method: 'POST', body: JSON.stringify(body) })).json().catch(throwUnreachable);
  } finally {
    dispatchEvent(new Event('changed'));
  }
}

const TOKEN_KEY = 'tenon-token';

/** Where this tab's token is. Only `localStorage` is shared with other tabs. */
let storage = sessionStorage.getItem(TOKEN_KEY) === null ? localStorage : sessionStorage;
let token = storage.getItem(TOKEN_KEY);

/** Null when signed out. Whoever stays signed in on this device signs out of all its tabs at once. */
export function currentToken(): string | null {
  if (token !== null && storage.getItem(TOKEN_KEY) !== token) signOut('The sign-in has changed in another tab.');
  return token;
}

addEventListener('storage', currentToken);

/** It is kept until the tab closes, unless it is to be remembered. */
export function storeToken(given: string, remember: boolean): void {
  storage = remember ? localStorage : sessionStorage;
  token = given;
  storage.setItem(TOKEN_KEY, token);
}

/** `reason` is shown on the sign-in page. */
export function signOut(reason = ''): void {
  for (const each of [sessionStorage, localStorage]) if (each.getItem(TOKEN_KEY) === token) each.removeItem(TOKEN_KEY);
  token = null;
  dispatchEvent(new CustomEvent('signout', { detail: reason }));
}
