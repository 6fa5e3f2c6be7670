import type { ModelRequest } from '../../engine/agent/messages.ts';
import type { Failure, Outcome } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import { addToGroup } from '../../plan/collections.ts';
import { hiddenPartsOf, MIN_PART_LENGTH, type SecretEncoding, searchTextsOf } from './encodings.ts';
import {
  identityOf,
  type JsonMapper,
  mapJson,
  newMarker,
  type Secret,
  type SecretReferences,
  type WithReferences,
} from './references.ts';

interface SecretMatch {
  secret: Secret;
  /** How the secret is encoded in the text. Stored references use this name. */
  spelling: SecretEncoding;
}

type Substitute = (found: SecretMatch, isNumber?: true) => string;

/** A secret that is a plain word, such as `admin`, is left in keys and error codes: it is there by chance, and code reads them. */
const WORD = /^[A-Za-z][a-z_]{0,14}$/;
/** The fields of a model request that hold identifiers, not prose. */
const NAMING_FIELDS = new Set<string | undefined>(['role', 'id', 'name', 'image']);

const byName: Substitute = ({ secret }) => `[secret ${secret.name}]`;

/** Finds the values of secrets, and puts `[secret NAME]` or a reference in their place. */
export class Scrubber {
  readonly #whole = new Map<string, SecretMatch>();
  readonly #pattern: RegExp | undefined;
  readonly #byFirstCharacter = new Map<string, string[]>();
  /** For finding parts of secrets: maps each run of eight characters to the secret and the offset that it comes from. */
  readonly #parts = new Map<string, { secret: Secret; from: number }>();

  /** With `withParts`, it also finds parts of secrets, which remain when a text is truncated or split. */
  constructor(secrets: Secret[], { withParts = false } = {}) {
    for (const secret of secrets) {
      for (const [text, spelling] of searchTextsOf(secret.value)) {
        if (!this.#whole.has(text)) this.#whole.set(text, { secret, spelling });
      }
      for (const { text: part, from } of withParts ? hiddenPartsOf(secret.value) : []) {
        for (let at = 0; at + MIN_PART_LENGTH <= part.length; at++) {
          this.#parts.set(part.slice(at, at + MIN_PART_LENGTH), { secret, from: from + at });
        }
      }
    }
    const longestFirst = [...this.#whole.keys()].sort((a, b) => b.length - a.length);
    for (const text of longestFirst) addToGroup(this.#byFirstCharacter, text[0] as string, text);
    const escaped = longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    this.#pattern = escaped.length > 0 ? new RegExp(`(${escaped.join('|')})`) : undefined;
  }

  text(text: string): string {
    return this.#replace(text, byName);
  }

  /**
   * Scrubs text that comes in pieces. Returns a function that takes each piece, and passes on all that cannot be the
   * beginning of a secret. What is held back at the end is never passed on.
   */
  stream(onText: (text: string) => void): (piece: string) => void {
    if (!this.#pattern) return onText;
    let held = '';
    return (piece) => {
      const text = held + piece;
      const safeLength = this.#startOfUnfinishedSecret(text);
      held = text.slice(safeLength);
      if (safeLength > 0) onText(this.text(text.slice(0, safeLength)));
    };
  }

  #startOfUnfinishedSecret(text: string): number {
    for (let at = 0; at < text.length; at++) {
      for (const secret of this.#byFirstCharacter.get(text[at] as string) ?? []) {
        if (secret.length > text.length - at && secret.startsWith(text.slice(at))) return at;
        if (!text.startsWith(secret, at)) continue;
        at += secret.length - 1;
        break;
      }
    }
    return text.length;
  }

  json<T>(value: T): T {
    return this.#pattern ? this.#map(value, this.#mapper(byName)) : value;
  }

  failure(failure: Failure): Failure {
    return this.#mapFailure(failure, this.#mapper(byName));
  }

  /** Scrubs the messages. Functions and options come from the catalog, and earlier replies may be signed, so those change least. */
  modelRequest(request: ModelRequest): ModelRequest {
    if (!this.#pattern) return request;
    const mapper = this.#mapper(byName);
    const mapperWithNames = (isName: (field: string | undefined) => boolean): JsonMapper => ({
      name: mapper.name,
      scalar: (part, field) => (typeof part !== 'string' ? part : isName(field) ? mapper.name(part) : this.text(part)),
    });
    const [inReply, inOther] = [mapperWithNames(() => true), mapperWithNames((field) => NAMING_FIELDS.has(field))];
    const messages = request.messages.map((one) => this.#map(one, one.role === 'model' ? inReply : inOther));
    const { system, reminder } = request;
    return { ...request, messages, system: this.text(system), reminder: reminder && this.text(reminder) };
  }

  /** Prepares a call's input for storing: each secret becomes a reference. */
  inputWithReferences(input: Json): { input: Json } & WithReferences {
    if (!this.#pattern) return { input };
    return this.#withReferences((mapper) => ({ input: this.#map(input, mapper) }));
  }

  /** Prepares a call's outcome for storing: each secret becomes a reference. */
  outcomeWithReferences(outcome: Outcome): Outcome & WithReferences {
    if (!this.#pattern) return outcome;
    return this.#withReferences((mapper) =>
      outcome.error
        ? { error: this.#mapFailure(outcome.error, mapper) }
        : { value: this.#map(outcome.value ?? null, mapper) },
    );
  }

  #withReferences<T extends object>(map: (mapper: JsonMapper) => T): T & WithReferences {
    let references: SecretReferences | undefined;
    let markers: Map<string, string> | undefined;
    const mapped = map(
      this.#mapper(({ secret, spelling }, isNumber) => {
        const reference = { ...identityOf(secret), spelling: secret.placeholderFor ? undefined : spelling, isNumber };
        const key = JSON.stringify(reference);
        markers ??= new Map();
        references ??= {};
        const marker = markers.get(key) ?? newMarker(secret.name);
        markers.set(key, marker);
        references[marker] = reference;
        return marker;
      }),
    );
    return references ? { ...mapped, references } : mapped;
  }

  #mapper(substitute: Substitute): JsonMapper {
    return {
      name: (name) => this.#replace(name, substitute, 'keep words'),
      scalar: (part) => {
        if (typeof part === 'string') return this.#replace(part, substitute);
        const found = this.#whole.get(String(part));
        return found ? substitute(found, true) : part;
      },
    };
  }

  #map<T>(value: T, mapper: JsonMapper): T {
    return mapJson(value as Json, mapper) as T;
  }

  #mapFailure(failure: Failure, mapper: JsonMapper): Failure {
    const { code, message, data, failedUndos } = failure;
    return {
      ...failure,
      code: mapper.name(code),
      message: this.#map(message, mapper),
      ...(data !== undefined && { data: this.#map(data, mapper) }),
      ...(failedUndos && { failedUndos: failedUndos.map((undo) => this.#mapFailure(undo, mapper)) }),
    };
  }

  #replace(text: string, substitute: Substitute, mode?: 'keep words'): string {
    if (!this.#pattern || (this.#parts.size === 0 && !this.#pattern.test(text))) return text;
    // Every second piece is a match.
    const pieces = text.split(this.#pattern).map((piece, index) => {
      if (index % 2 === 0) return this.#replaceParts(piece, substitute);
      return mode && WORD.test(piece) ? piece : substitute(this.#whole.get(piece) as SecretMatch);
    });
    return pieces.join('');
  }

  #replaceParts(text: string, substitute: Substitute): string {
    if (this.#parts.size === 0) return text;
    let result = '';
    let copied = 0;
    for (let at = 0; at + MIN_PART_LENGTH <= text.length; at++) {
      const start = this.#parts.get(text.slice(at, at + MIN_PART_LENGTH));
      if (!start) continue;
      const { secret, from } = start;
      let length = MIN_PART_LENGTH;
      while (at + length < text.length && text[at + length] === secret.value[from + length]) length++;
      // A secret may hold a plain word, such as `services` in a webhook's URL.
      if (!/[A-Z\d]/.test(text.slice(at + 1, at + length))) continue;
      result += text.slice(copied, at) + substitute({ secret, spelling: [from, from + length] });
      copied = at + length;
      at = copied - 1;
    }
    return result + text.slice(copied);
  }
}
