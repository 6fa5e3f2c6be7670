import { hash, randomBytes } from 'node:crypto';
import { caseFoldName } from '../../../plan/reference.ts';
import { Refusal } from '../../core/refusal.ts';
import type { Database } from '../../core/sqlite.ts';
import type { AccessToken, TokenGrant } from '../../core/token.ts';

interface TokenRow {
  /** The token's `TokenGrant`, as JSON text. */
  holder: string;
  created_at: number;
  revoked_at: number | null;
}

/** A token has 256 random bits, so a fast hash is as safe as a slow one. */
export const hashToken = (secret: string): string => hash('sha256', secret);

/** Access tokens. Only their hashes are stored. */
export class TokenTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Creates a token. The result has its secret, which cannot be retrieved again. */
  create(grant: TokenGrant): AccessToken & { token: string } {
    const secret = `tenon_${randomBytes(32).toString('base64url')}`;
    const [row] = this.#db.all<TokenRow>(
      'INSERT OR IGNORE INTO tokens (digest, name, holder, created_at) VALUES (?, ?, ?, ?) RETURNING *',
      ...[hashToken(secret), caseFoldName(grant.name), JSON.stringify(grant), Date.now()],
    );
    if (row) return { ...tokenOf(row), token: secret };
    throw new Refusal('conflict', `${grant.name} already has a token. To replace it, revoke it first.`);
  }

  /** Lists all tokens, oldest first, including the revoked ones. */
  list(): AccessToken[] {
    return this.#db.all<TokenRow>('SELECT * FROM tokens ORDER BY rowid').map(tokenOf);
  }

  revoke(name: string): AccessToken {
    const sql = 'UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL RETURNING *';
    const row = this.#db.get<TokenRow>(sql, Date.now(), caseFoldName(name));
    if (row) return tokenOf(row);
    throw new Refusal('unknown', `There is no token in use named ${JSON.stringify(name)}.`);
  }

  grantOf(digest: string): TokenGrant | undefined {
    const row = this.#db.get<TokenRow>('SELECT holder FROM tokens WHERE digest = ? AND revoked_at IS NULL', digest);
    return row && JSON.parse(row.holder);
  }
}

function tokenOf({ holder, created_at, revoked_at }: TokenRow): AccessToken {
  return {
    ...JSON.parse(holder),
    created_at: new Date(created_at).toISOString(),
    revoked_at: revoked_at === null ? null : new Date(revoked_at).toISOString(),
  };
}
