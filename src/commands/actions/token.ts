// `token create`, `token list` and `token revoke`: manage the access tokens of the HTTP API.
import { caseFoldName } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { type AccessToken, ADMINISTRATOR, DEFAULT_RIGHTS, RIGHTS, type TokenGrant } from '../../runtime/core/token.ts';
import { openTokens } from '../../runtime/embedded/open.ts';
import { hasStore } from '../../runtime/embedded/store/folder.ts';
import type { TokenTable } from '../../runtime/embedded/store/tokens.ts';
import { printJson } from '../program.ts';
import { type ReleaseSource, resolveStateFolder } from '../release-source.ts';
import { tableLines } from '../render/table.ts';
import { printLines, printMessage } from '../render/terminal.ts';
import type { RunCommand, StateOptions } from '../session.ts';

/** A name has no colon, so a token cannot be mistaken for a trigger, whose actor is a name such as `cron:nightly`. */
const TOKEN_NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.@+-]{0,99}$/u;

interface CreateOptions {
  role?: string[];
  can?: string[];
  admin?: boolean;
}

export const create: RunCommand<CreateOptions> =
  (source) =>
  ([name = ''], options) => {
    const grant = grantFrom(name.normalize('NFC'), options);
    const created = withTokens(source, options, (tokens) => tokens.create(grant));
    if (options.json) printJson(created);
    else {
      const roles = grant.roles.length > 0 ? `, with the roles ${grant.roles.join(', ')}` : '';
      printMessage(`This token of ${grant.name} can ${describeRights(grant)}${roles}. It is shown only now.`);
      printLines([created.token]);
    }
    return 0;
  };

export const list: RunCommand<object> = (source) => (_, options) => {
  const all = hasStore(resolveStateFolder(source, options.state))
    ? withTokens(source, options, (tokens) => tokens.list())
    : [];
  if (options.json) printJson(all);
  else if (all.length === 0) printMessage('There are no tokens.');
  else printLines(tableLines([['NAME', 'ROLES', 'CAN', 'CREATED', 'REVOKED'], ...all.map(rowOf)]));
  return 0;
};

export const revoke: RunCommand<object> =
  (source) =>
  ([name = ''], options) => {
    const state = resolveStateFolder(source, options.state);
    if (!hasStore(state)) throw new UserError(`There are no tokens in ${state}. See --state.`);
    const revoked = withTokens(source, options, (tokens) => tokens.revoke(name));
    if (options.json) printJson(revoked);
    else printMessage(`The token of ${revoked.name} is revoked.`);
    return 0;
  };

function withTokens<T>(source: ReleaseSource, options: StateOptions, action: (tokens: TokenTable) => T): T {
  const store = openTokens(resolveStateFolder(source, options.state), source.addon);
  try {
    const result = store.transaction(() => action(store.tokens));
    store.sync();
    return result;
  } finally {
    store.close();
  }
}

/** Checks the options of `token create`, and returns what the new token may do. */
function grantFrom(name: string, { role = [], can, admin }: CreateOptions): TokenGrant {
  if (!TOKEN_NAME.test(name))
    throw new UserError("A token's name has 1 to 100 letters, digits and the signs _ . @ + -");
  if (caseFoldName(name) === ADMINISTRATOR.name) throw new UserError(`The name ${name} is that of TENON_TOKEN.`);
  if (role.includes('')) throw new UserError('A role is empty.');
  const roles = [...new Set(role)];
  if (admin && can) throw new UserError('An administrator can do everything. Give either --admin or --can.');
  if (admin) return { ...ADMINISTRATOR, name, roles };
  const requested = can ?? DEFAULT_RIGHTS;
  const unknown = requested.find((word) => !RIGHTS.some((right) => right === word));
  if (unknown !== undefined) {
    throw new UserError(`There is no right ${JSON.stringify(unknown)}. The rights are: ${RIGHTS.join(', ')}.`);
  }
  if (roles.length > 0 && !requested.includes('decide') && !requested.includes('start')) {
    throw new UserError(
      'Roles say what a token may start and decide. Add start or decide to --can, or leave out --role.',
    );
  }
  return { name, roles, can: RIGHTS.filter((right) => requested.includes(right)), administrator: false };
}

function describeRights({ administrator, can }: TokenGrant): string {
  return administrator ? 'do everything' : can.join(', ');
}

function rowOf(token: AccessToken): string[] {
  const times = [token.created_at, token.revoked_at].map((time) => (time ? `${time.slice(0, 19)}Z` : ''));
  return [token.name, token.roles.join(', '), describeRights(token), ...times];
}
