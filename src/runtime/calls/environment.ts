import { evaluate } from '../../expr/evaluate.ts';
import { type Expr, fieldsNeeded, fieldsRead } from '../../expr/tree.ts';
import type { JsonObject } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { ALWAYS_SECRET } from '../../plan/plan.ts';
import { PROXY_VARIABLES, proxyPasswordsIn } from '../secrets/proxy-password.ts';
import { PREVIOUS_SECRET_PREFIX } from '../secrets/references.ts';
import { Scrubber } from '../secrets/scrubber.ts';
import { CallError } from './failure.ts';

/** The environment variables of this process, split into the secrets and those that any tool may see. */
export interface ProcessEnvironment {
  nonSecretVariables: Record<string, string>;
  scrubber: Scrubber;
  secretsOf(tool: Tool): Record<string, string>;
  /** Returns `env` and `secrets` for these expressions. If a variable is missing, it throws an error that names `owner`. */
  variablesFor(owner: string, expressions: (Expr | undefined)[]): Record<'env' | 'secrets', Record<string, string>>;
}

export function readEnvironment(declared: string[]): ProcessEnvironment {
  const hidden = new Set([...declared, ...ALWAYS_SECRET]);
  const all = Object.entries(process.env) as [string, string][];
  // An empty value counts as missing, because CI systems pass an empty string for a secret that was never set.
  const secrets = new Map(all.filter(([name, value]) => hidden.has(name) && value !== ''));
  // Models and MCP servers are called from worker threads, which would bypass the proxy without its variables.
  for (const name of PROXY_VARIABLES) hidden.delete(name);
  const nonSecretVariables = Object.fromEntries(
    all.filter(([name]) => !hidden.has(name) && !name.startsWith(PREVIOUS_SECRET_PREFIX)),
  );
  const previous = all.flatMap(([name, value]) =>
    name.startsWith(PREVIOUS_SECRET_PREFIX) ? { name: name.slice(PREVIOUS_SECRET_PREFIX.length), value } : [],
  );
  const passwords = all.flatMap(([name, url]) => proxyPasswordsIn(name, url).map((value) => ({ name, value })));
  const secretsNamed = (owner: string, names: string[]): Record<string, string> => {
    const missing = names.find((name) => !secrets.has(name));
    if (missing === undefined) return Object.fromEntries(names.map((name) => [name, secrets.get(name) as string]));
    const message = `${owner} needs the secret ${missing}. Set the environment variable ${missing}.`;
    throw new CallError('missing_secret', message);
  };
  return {
    nonSecretVariables,
    scrubber: new Scrubber([...[...secrets].map(([name, value]) => ({ name, value })), ...previous, ...passwords]),
    secretsOf: (tool) => secretsNamed(`The tool ${tool.name}`, tool.secrets),
    variablesFor(owner, expressions) {
      const missing = fieldsNeeded('env', expressions).find((name) => !Object.hasOwn(nonSecretVariables, name));
      if (missing) throw new CallError('missing_env', `${owner} reads env.${missing}. Set that environment variable.`);
      return { env: nonSecretVariables, secrets: secretsNamed(owner, fieldsRead('secrets', expressions)) };
    },
  };
}

/** Returns the names that are not set in this process's environment. */
export function missingVariables(names: string[]): string[] {
  return names.filter((name) => !process.env[name]).sort();
}

/** Evaluates the settings of one model or MCP server. Its errors name the key in tenon.yaml. */
export interface SettingReader {
  value<T>(key: string, expr: Expr | undefined): T;
  url(expr: Expr | undefined): string | undefined;
}

export function settingReader(owner: string, vars: JsonObject, environment: ProcessEnvironment): SettingReader {
  const value = <T>(key: string, expr: Expr | undefined): T => {
    const roots: JsonObject = { vars, ...environment.variablesFor(`${owner}.${key} in tenon.yaml`, [expr]) };
    return (expr && evaluate(expr, { name: (name) => roots[name], step: () => undefined })) as T;
  };
  return {
    value,
    url(expr) {
      const url = value<string | undefined>('url', expr);
      if (url === undefined || (/^https?:\/\//i.test(url) && URL.canParse(url))) return url;
      throw new CallError('invalid_request', `${owner}.url in tenon.yaml must be an http or https URL, not "${url}".`);
    },
  };
}
