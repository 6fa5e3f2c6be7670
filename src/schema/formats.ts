// The checks for the `format` keyword, such as `email` and `date-time`.
import type { Format, FormatDefinition } from 'ajv';
import { type FormatName, fullFormats } from 'ajv-formats/dist/formats.js';
import { patternOf } from './pattern/index.ts';

type FormatTest = (text: string) => boolean;

const EMAIL_LIMIT = 254;
/** Limits the length for the formats that ajv-formats checks slowly on megabytes of text. */
const TEXT_LIMIT = 10_000;

function passesAjvFormat(name: FormatName, text: string): boolean {
  const format = fullFormats[name];
  const check = (format as FormatDefinition<string>).validate ?? format;
  return check instanceof RegExp ? check.test(text) : (check as FormatTest)(text);
}

/**
 * Runs the regular expression of ajv-formats on Tenon's matcher, since Node's overflows the stack on a few megabytes.
 */
function linearTimeFormat(name: FormatName): FormatTest {
  const { source, ignoreCase } = fullFormats[name] as RegExp;
  return (text) => patternOf(source).test(ignoreCase ? text.toLowerCase() : text);
}

/** Follows RFC 5321, which also allows a quoted name and an IP address in brackets. */
function isEmail(text: string): boolean {
  if (text.length > EMAIL_LIMIT) return false;
  const named = text.replace(/^"(?:[ !#-[\]-~]|\\[ -~])*"@/, 'name@');
  const [, name, v6, address] = /^([^@]*)@\[(IPv6:)?(.*)\]$/.exec(named) ?? [];
  if (address === undefined) return passesAjvFormat('email', named);
  return passesAjvFormat(v6 ? 'ipv6' : 'ipv4', address) && passesAjvFormat('email', `${name}@example.com`);
}

/**
 * Follows RFC 3339. It uses ajv-formats only for leap seconds, because that check rounds fractions and allows hour 24
 * and `+01`.
 */
function isTime(text: string): boolean {
  const [, clock, offset] = /^((?:[01]\d|2[0-3]):[0-5]\d:\d\d)(?:\.\d+)?(z|[+-]\d\d:\d\d)$/i.exec(text) ?? [];
  return clock !== undefined && passesAjvFormat('time', clock + offset);
}

const URI_PARTS = /^(?:([^:/?#]*):)?(?:\/\/([^/?#]*))?([^#]*)(?:#(.*))?$/s;
const URI_AUTHORITY = /^(?:[\w.~!$&'()*+,;=%:-]*@)?(?:\[([^\]]*)\]|[\w.~!$&'()*+,;=%-]*)(?::\d*)?$/;
const FUTURE_ADDRESS = /^v[\da-f]+\.[\w.~!$&'()*+,;=:-]+$/i;
const NOT_IN_PATH = /[^\w.~!$&'()*+,;=%:@/?-]/;

/** Follows RFC 3986. The check in ajv-formats reads `//host:port` as a path, and fails on a long `data:` URI. */
function isUri(text: string, mayBeRelative: boolean): boolean {
  const [, scheme, authority = '', path = '', fragment = ''] = URI_PARTS.exec(text) as RegExpExecArray;
  const [host, address] = URI_AUTHORITY.exec(authority) ?? [];
  return (
    (scheme === undefined ? mayBeRelative : /^[a-z][a-z\d+.-]*$/i.test(scheme)) &&
    host !== undefined &&
    (address === undefined || passesAjvFormat('ipv6', address) || FUTURE_ADDRESS.test(address)) &&
    !NOT_IN_PATH.test(path + fragment) &&
    !/%(?![\da-f]{2})/i.test(text)
  );
}

/** The formats that are validated. They are those of ajv-formats, with the slow or wrong checks replaced. */
export const FORMATS: Record<string, Format> = {
  ...fullFormats,
  email: isEmail,
  time: isTime,
  'date-time': (text) =>
    passesAjvFormat('date', text.slice(0, 10)) && /t/i.test(text.charAt(10)) && isTime(text.slice(11)),
  'iso-date-time': (text) => text.length <= TEXT_LIMIT && passesAjvFormat('iso-date-time', text),
  uuid: (text) => text.length === 36 && passesAjvFormat('uuid', text),
  uri: (text) => isUri(text, false),
  'uri-reference': (text) => isUri(text, true),
  'uri-template': linearTimeFormat('uri-template'),
  'json-pointer': linearTimeFormat('json-pointer'),
  'json-pointer-uri-fragment': linearTimeFormat('json-pointer-uri-fragment'),
  'relative-json-pointer': linearTimeFormat('relative-json-pointer'),
  // The check in ajv-formats takes exponential time, and rejects private addresses.
  url: (text) => /^(?:https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text),
  // The check in ajv-formats accepts any text that has an empty line.
  byte: (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text),
  regex: (text) => text.length <= TEXT_LIMIT && passesAjvFormat('regex', text),
};
