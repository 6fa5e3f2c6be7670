// A tab acts with the token that it signed in with, whatever other tabs store, so the name on the page is the one recorded.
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
