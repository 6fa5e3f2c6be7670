// Sends requests to the HTTP API, and holds the token that they are signed in with.
import { buildPath, type QueryParams } from '../routing.ts';

/** An error response from the API. The code `unreachable` means that no response came. */
export class ApiError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }

  /** Whether the request may have taken effect despite the error. */
  get isUncertain(): boolean {
    return this.code === 'unreachable' || this.code === 'internal';
  }
}

/** The error codes that Tenon itself sends with a 5xx status. Any other 5xx response comes from a proxy. */
const OWN_SERVER_ERROR_CODES = ['internal', 'stopping'];

const throwUnreachable = (): never => {
  throw new ApiError('unreachable', 'The server does not answer.');
};

export const apiPath = (parts: string[], query?: QueryParams): string => buildPath(['api', ...parts], query);

/**
 * Sends a request, and throws an `ApiError` unless it succeeds. If the server rejects the stored token, the user is
 * signed out.
 */
export async function request(path: string, init: RequestInit = {}, token = currentToken()): Promise<Response> {
  if (token === null) throw new ApiError('unauthorized', 'You are signed out.');
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(path, { ...init, headers, cache: 'no-store' }).catch(throwUnreachable);
  if (response.ok) return response;
  const { error } = (await response.json().catch(() => null)) ?? {};
  // An error from a proxy does not tell whether the server handled the request.
  if (typeof error?.code !== 'string' || (response.status >= 500 && !OWN_SERVER_ERROR_CODES.includes(error.code))) {
    throw new ApiError('unreachable', `The server answered with status ${response.status}.`);
  }
  if (error.code === 'unauthorized' && token === currentToken()) signOut(error.message);
  throw new ApiError(error.code, error.message);
}

/**
 * Posts JSON, and then makes the page reload its data. It reloads after an error too, because the error may mean that
 * someone else changed the data first.
 */
export async function post<T>(path: string, body: object = {}): Promise<T> {
  try {
    return await (await request(path, { method: 'POST', body: JSON.stringify(body) })).json().catch(throwUnreachable);
  } finally {
    announceChange();
  }
}

/** Makes the page reload the data that it polls. */
export const announceChange = (): void => void dispatchEvent(new Event('changed'));

/** This avoids `crypto.randomUUID`, which is not available on a page served over plain HTTP. */
export const newRequestId = (): string =>
  Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join('-');

const TOKEN_KEY = 'tenon-token';

/**
 * The storage that holds this tab's token. Only `localStorage` is shared with other tabs. A tab always uses the token
 * that it signed in with, whatever other tabs store, so actions are recorded under the name that the page shows.
 */
let storage = sessionStorage.getItem(TOKEN_KEY) === null ? localStorage : sessionStorage;
let token = storage.getItem(TOKEN_KEY);

/** Returns the token, or null when signed out. Signing out of a remembered token signs out all of its tabs. */
export function currentToken(): string | null {
  if (token !== null && storage.getItem(TOKEN_KEY) !== token) signOut('The sign-in has changed in another tab.');
  return token;
}

addEventListener('storage', currentToken);

/** Stores the token until the tab closes, or with `remember` until the user signs out. */
export function storeToken(newToken: string, remember: boolean): void {
  storage = remember ? localStorage : sessionStorage;
  token = newToken;
  storage.setItem(TOKEN_KEY, token);
}

/** Forgets the token. `reason` is shown on the sign-in page. */
export function signOut(reason = ''): void {
  for (const store of [sessionStorage, localStorage])
    if (store.getItem(TOKEN_KEY) === token) store.removeItem(TOKEN_KEY);
  token = null;
  dispatchEvent(new CustomEvent('signout', { detail: reason }));
}
