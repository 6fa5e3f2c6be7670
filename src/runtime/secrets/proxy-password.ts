// Finds the password in a proxy's URL. Tools are given the proxy variables, so it is hidden as a secret is.
import { unescape as percentDecode } from 'node:querystring';

export const PROXY_VARIABLES = ['http_proxy', 'HTTP_PROXY', 'https_proxy', 'HTTPS_PROXY'];

/** Returns the password as it is written and as it is sent. The URL is not parsed, since it may be malformed. */
export function proxyPasswordsIn(variable: string, value = ''): string[] {
  if (!PROXY_VARIABLES.includes(variable)) return [];
  const password = /:(.+)@/.exec(value.replace(/^\s*\w+:\/\//, ''))?.[1];
  return password ? [percentDecode(password), password] : [];
}
