// Turns a document's security schemes into secrets, and adds them to requests.
import { hash } from 'node:crypto';
import { quote } from '../../expr/show.ts';
import type { Value } from '../../expr/value.ts';
import { childOf } from '../../schema/pointer.ts';
import { catchUnsupported, UnsupportedError } from '../omission.ts';
import { itemsOf, type OpenApiDocument, textOf } from './document.ts';
import type { RequestParts } from './request.ts';

export interface Credential {
  in: string;
  name: string;
  secret: string;
  /** What goes before the secret's value. */
  prefix: string;
  /** A description of what the secret must contain. */
  description: string;
}

export class Security {
  readonly schemes: string[];

  /** `preferred` is the scheme to use wherever an operation offers it. */
  constructor(
    private readonly document: OpenApiDocument,
    private readonly api: string,
    private readonly preferred?: string,
  ) {
    this.schemes = Object.keys(childOf(document.root.components, 'securitySchemes') ?? {});
  }

  /** The credentials of the first alternative that can be expressed. */
  choose(own: Value): Credential[] {
    const alternatives = itemsOf(own ?? this.document.root.security, 'security').map((one) =>
      Object.keys(this.document.object(one, 'a security requirement')),
    );
    const rank = (names: string[]): number => (names.includes(this.preferred as string) ? 0 : 1);
    const reasons: string[] = [];
    for (const names of alternatives.sort((a, b) => rank(a) - rank(b))) {
      const found = catchUnsupported(
        () => names.map((name) => this.#credential(name)),
        (reason) => reasons.push(reason),
      );
      if (found) return found;
    }
    if (reasons.length > 0) throw new UnsupportedError(reasons.join('; '));
    return [];
  }

  all(): Credential[] {
    return this.schemes.flatMap(
      (name) =>
        catchUnsupported(
          () => this.#credential(name),
          () => {},
        ) ?? [],
    );
  }

  /** The credential for a document that declares Authorization as a header parameter instead of a security scheme. */
  authorization(): Credential {
    const secret = this.#secret('authorization');
    return { in: 'header', name: 'Authorization', secret, prefix: '', description: 'the whole Authorization header' };
  }

  #credential(name: string): Credential {
    const written = childOf(childOf(this.document.root.components, 'securitySchemes'), name);
    if (written === undefined) throw new UnsupportedError(`the security scheme ${name} is not declared`);
    const scheme = this.document.object(written, `the security scheme ${name}`);
    const secret = this.#secret(name);
    const header = (prefix: string, description: string): Credential => ({
      in: 'header',
      name: 'Authorization',
      secret,
      prefix,
      description,
    });
    const kind = String(scheme.type === 'http' ? scheme.scheme : scheme.type).toLowerCase();
    const [key, where] = [textOf(scheme.name), String(scheme.in)];
    if (kind === 'basic') return header('Basic ', 'USER:PASSWORD in base64');
    if (kind === 'bearer') return header('Bearer ', 'a bearer token');
    if (kind === 'oauth2' || kind === 'openidconnect') return header('Bearer ', 'an OAuth access token');
    if (kind === 'apikey' && key && ['header', 'query', 'cookie'].includes(where))
      return { in: where, name: key, secret, prefix: where === 'cookie' ? `${key}=` : '', description: 'an API key' };
    throw new UnsupportedError(`the security scheme ${name} (${kind}) is not supported`);
  }

  /**
   * Names a scheme's secret. The fixed suffix keeps a document from choosing an environment variable that is set for
   * something else, such as GITHUB_TOKEN.
   */
  #secret(scheme: string): string {
    const whole = `${this.api}_${scheme}`;
    const isAmbiguous =
      /[^ -~]/.test(whole) ||
      this.schemes.some((other) => other !== scheme && upperSnakeCase(other) === upperSnakeCase(scheme));
    return upperSnakeCase(
      `${whole}_${isAmbiguous ? hash('sha256', whole).slice(0, 6).toUpperCase() : ''}_CREDENTIAL`,
    ).replace(/^\d/, '_$&');
  }
}

/** `apiKey` is `API_KEY`. */
function upperSnakeCase(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toUpperCase()
    .replace(/[^A-Z\d]+/g, '_');
}

export function addCredentials(request: RequestParts, credentials: Credential[]): void {
  const codeOf = ({ prefix, secret }: Credential): string => `${prefix ? `${quote(prefix)} + ` : ''}secrets.${secret}`;
  for (const one of credentials.filter((credential) => credential.in !== 'cookie'))
    request[one.in === 'query' ? 'query' : 'headers'].push({ name: one.name, code: codeOf(one) });
  const cookies = credentials.filter((one) => one.in === 'cookie').map(codeOf);
  if (cookies.length > 0) request.headers.push({ name: 'Cookie', code: cookies.join(" + '; ' + ") });
}
