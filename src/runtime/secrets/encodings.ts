// The forms in which a secret can appear in data: as it is, percent-encoded, JSON-escaped or in base64.
import { unicodeEscape } from '../../plan/wording.ts';

/** How a secret appears in a text: an index into the list of its encodings, or the start and the end of a part of it. */
export type SecretEncoding = number | [from: number, to: number];

/** A shorter secret is not searched for, since it would occur in most data by chance. */
const MIN_SECRET_LENGTH = 4;
export const MIN_PART_LENGTH = 8;
const RANDOM_PART = /[\w+/=-]{16,}/g;

/** The long runs of letters and digits in a value, which no ordinary text has by chance. */
function randomPartsOf(value: string): RegExpExecArray[] {
  return [...value.matchAll(RANDOM_PART)].filter(([part]) => /\d/.test(part) && /[a-z]/i.test(part));
}

/** Whether a secret is random, as an API key is. Any other secret, such as a user name, may also occur in ordinary data. */
export function isRandomKey(value: string): boolean {
  return randomPartsOf(value).length > 0;
}

/** Returns the sections of a secret of which even a part must be hidden. In a URL, those are only the random sections. */
export function hiddenPartsOf(value: string): { text: string; from: number }[] {
  if (!value.includes('://')) return [{ text: value, from: 0 }];
  return randomPartsOf(value).map(({ 0: text, index: from }) => ({ text, from }));
}

export function encodeSecret(value: string, encoding: SecretEncoding): string {
  return typeof encoding === 'number' ? (encodingsOf(value)[encoding] as string) : value.slice(...encoding);
}

/** Returns every text that reveals a secret, starting with the value itself. */
export function searchTextsOf(value: string): [text: string, encoding: SecretEncoding][] {
  if (value.trim().length < MIN_SECRET_LENGTH) return [];
  const encodings = encodingsOf(value).flatMap((text, place): [string, SecretEncoding][] =>
    text ? [[text, place]] : [],
  );
  // A key of many lines is often printed a line at a time.
  const lines = [...value.matchAll(/\S.{14,}\S/g)].map(({ 0: line, index }): [string, SecretEncoding] => [
    line,
    [index, index + line.length],
  ]);
  return [...encodings, ...lines];
}

/** Journals refer to these by index, so new encodings must go at the end. An encoding that does not apply is empty. */
function encodingsOf(secret: string): string[] {
  const trimmed = secret.trim();
  const cases = [trimmed.toUpperCase(), trimmed.toLowerCase()].map((text) => (isRandomKey(secret) ? text : ''));
  const forms = [secret, trimmed].flatMap((value) => [value, ...inUrls(value), ...inJson(value), ...inBase64(value)]);
  // A result that is JSON text is escaped once more on its way to a model.
  const twiceEscaped = inJson(trimmed).map((text) => JSON.stringify(text).slice(1, -1));
  return [...forms, ...cases, ...twiceEscaped];
}

function inUrls(value: string): string[] {
  const component = encodeURIComponent(value);
  const strict = component.replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
  const forms = [component, component.replaceAll("'", '%27'), strict, strict.replaceAll('%2F', '/'), encodeURI(value)];
  forms.push(new URLSearchParams({ v: value }).toString().slice(2));
  return forms.flatMap((form) => [form, form.replace(/%[0-9A-F]{2}/g, (code) => code.toLowerCase())]);
}

/** Escapes the value in the ways that the JSON libraries of JavaScript, Python and PHP do. */
function inJson(value: string): string[] {
  const plain = JSON.stringify(value).slice(1, -1);
  const ascii = plain.replace(/[\u0080-\uffff]/g, unicodeEscape);
  return [plain, ascii, ascii.replaceAll('/', '\\/')];
}

/** Encodes the value alone, and as a part of a longer text such as `user:password`, where it may begin at any of three offsets. */
function inBase64(value: string): string[] {
  const bytes = Buffer.from(value);
  return (['base64', 'base64url'] as const).flatMap((alphabet) => {
    const inside = [0, 1, 2].map((offset) =>
      Buffer.concat([Buffer.alloc(offset), bytes])
        .toString(alphabet)
        .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
    );
    return [bytes.toString(alphabet), ...inside.map((part) => (part.length >= MIN_PART_LENGTH ? part : ''))];
  });
}
