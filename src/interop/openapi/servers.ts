// Turns a document's servers into variables of tenon.yaml, so that an environment can point the tools elsewhere.
import { isObject, type Value } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { childOf } from '../../schema/pointer.ts';
import { UnsupportedError } from '../omission.ts';
import { textOf } from './document.ts';

export class Servers {
  /** The variables that the imported operations use, with their initial values. */
  readonly #urls = new Map<string, string>();
  readonly #name: string;
  readonly #main: string | undefined;

  /** `given` is the base URL that the user chose, in place of the document's. */
  constructor(
    api: string,
    private readonly servers: Value,
    private readonly given: string | undefined,
  ) {
    this.#name = `${api.replaceAll('-', '_').replace(/^\p{N}/u, '_$&')}_url`;
    this.#main = plainUrl(given ?? firstUrlOf(servers));
    if (given !== undefined && (!this.#main || /[@?#]/.test(given)))
      throw new UserError('--server takes an http or https URL, without a user, a password or a query.');
  }

  /** The variable for an operation that may have servers of its own. */
  variableFor(own: Value): string {
    const written = firstUrlOf(own);
    const url =
      written === undefined || written === firstUrlOf(this.servers) ? this.#main : plainUrl(written, this.#main);
    if (!url && !this.#main)
      throw new UserError('The document names no server by an http or https URL. Give its base URL with --server.');
    if (!url) throw new UnsupportedError('its server has no http or https URL');
    // A document without servers at its top may name the same one on every path.
    const isMain = url === this.#main || (this.given !== undefined && firstUrlOf(this.servers) === undefined);
    const name = isMain ? this.#name : `${this.#name}_${url.replace(/^.*?\/\//, '').replace(/[^a-z\d]+/gi, '_')}`;
    this.#urls.set(name, isMain ? (this.#main as string) : url);
    return name;
  }

  vars(): Record<string, string> {
    return Object.fromEntries(this.#urls);
  }
}

/** The first server's URL, with its variables at their defaults. */
function firstUrlOf(servers: Value): string | undefined {
  const [server] = Array.isArray(servers) ? servers : [];
  if (!isObject(server)) return undefined;
  return textOf(server.url)?.replace(/\{([^{}]+)\}/g, (whole, name: string) =>
    String(childOf(childOf(server.variables, name), 'default') ?? whole),
  );
}

/** An http or https URL without its user, password and query, any of which may be a credential. */
function plainUrl(text: string | undefined, base?: string): string | undefined {
  if (text === undefined || /[{}]/.test(text) || !URL.canParse(text, base)) return undefined;
  const { protocol, origin, pathname } = new URL(text, base);
  return /^https?:$/.test(protocol) ? origin + pathname.replace(/\/+$/, '') : undefined;
}
