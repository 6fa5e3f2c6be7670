// Reads HTTP_PROXY, HTTPS_PROXY and NO_PROXY, and decides which proxy a request goes through.
import { BlockList, isIP } from 'node:net';
import { CallError } from '../calls/failure.ts';

export interface ProxyServer {
  /** The variable that names the proxy. */
  variable: string;
  /** This may hold a password, so a message shows only its `origin`. */
  url: URL;
}

/** Returns undefined if the request goes straight to its host. It throws if the variable that applies is malformed. */
export function proxyFor(target: URL): ProxyServer | undefined {
  const { variable, value } = readVariable(target.protocol === 'https:' ? 'https_proxy' : 'http_proxy');
  if (!value) return undefined;
  const host = hostOf(target);
  const port = target.port || (target.protocol === 'https:' ? '443' : '80');
  const exempt = readVariable('no_proxy').value.toLowerCase();
  if (isLocalhost(host) || exempt.split(/[\s,]+/).some((entry) => isExempt(entry, host, port))) return undefined;
  const url = parseProxy(variable, value);
  // To a proxy on another machine, a loopback address would mean that machine.
  return isLoopback(host) && !isLoopback(hostOf(url)) ? undefined : { variable, url };
}

/** The lower-case name wins, as it does in curl. */
function readVariable(name: string): { variable: string; value: string } {
  const variable = process.env[name]?.trim() ? name : name.toUpperCase();
  return { variable, value: process.env[variable]?.trim() ?? '' };
}

function parseProxy(variable: string, value: string): URL {
  try {
    const url = new URL(value.includes('://') ? value : `http://${value}`);
    // This throws for a `%` that begins no escape.
    decodeURIComponent(`${url.username}:${url.password}`);
    // An unescaped `/`, `?` or `#` in a password ends the host early, and part of the login would be taken for it.
    if (/^https?:$/.test(url.protocol) && url.pathname + url.search + url.hash === '/') return url;
  } catch {
    // Node's error quotes the value, which may hold a password.
  }
  const form = 'http://HOST:PORT or https://USER:PASSWORD@HOST:PORT, with the login percent-encoded';
  const message = `The environment variable ${variable} must be a URL such as ${form}.`;
  throw new CallError('invalid_request', message, { uncertain: false });
}

function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|[\].]$/g, '');
}

function isLocalhost(host: string): boolean {
  return /(^|\.)localhost$/.test(host);
}

function isLoopback(host: string): boolean {
  return isLocalhost(host) || ['127.0.0.0/8', '::1', '0.0.0.0'].some((range) => isInRange(host, range));
}

/** Whether an entry of NO_PROXY covers a host. A name covers its subdomains too. */
function isExempt(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, withoutPort = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  const name = withoutPort.replace(/^\*?\.|\.$|[[\]]/g, '');
  return isIP(host) ? isInRange(host, name) : `.${host}`.endsWith(`.${name}`);
}

/** `range` is one address, or a block such as 10.0.0.0/8. */
function isInRange(host: string, range: string): boolean {
  const [, address = '', prefix] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  const familyOf = (each: string): 'ipv4' | 'ipv6' => (isIP(each) === 4 ? 'ipv4' : 'ipv6');
  const bits = isIP(address) === 4 ? 32 : 128;
  if (!isIP(host) || !isIP(address) || Number(prefix) > bits) return false;
  const block = new BlockList();
  block.addSubnet(address, Number(prefix ?? bits), familyOf(address));
  return block.check(host, familyOf(host));
}
