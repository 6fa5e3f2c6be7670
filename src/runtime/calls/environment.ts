import { type Expr, fieldsNeeded, fieldsRead } from '../../expr/tree.ts';
import type { Tool } from '../../plan/definition.ts';
import { ALWAYS_SECRET } from '../../plan/plan.ts';
import { PREVIOUS_SECRET_PREFIX } from '../secrets/references.ts';
import { Scrubber } from '../secrets/scrubber.ts';
import { CallError } from './failure.ts';

/** The process's environment, parted into what any tool may see and the secrets. */
export interface ProcessEnvironment {
  visible: Record<string, string>;
  scrubber: Scrubber;
  secretsOf(tool: Tool): Record<string, string>;
  /** The roots `env` and `secrets` for these expressions. Throws, naming their owner, if one that they need is not set. */
  readBy(owner: string, expressions: (Expr | undefined)[]): Record<'env' | 'secrets', Record<string, string>>;
}

export function readEnvironment(declared: string[]): ProcessEnvironment {
  const hidden = new Set([...declared, ...ALWAYS_SECRET]);
  const all = Object.entries(process.env) as [string, string][];
  // CI systems give an empty text for a secret that nobody has set.
  const secrets = new Map(all.filter(([name, value]) => hidden.has(name) && value !== ''));
  const visible = Object.fromEntries(
    all.filter(([name]) => !hidden.has(name) && !name.startsWith(PREVIOUS_SECRET_PREFIX)),
  );
  const previous = all.flatMap(([name, value]) =>
    name.startsWith(PREVIOUS_SECRET_PREFIX) ? { name: name.slice(PREVIOUS_SECRET_PREFIX.length), value } : [],
  );
  const secretsNamed = (owner: string, names: string[]): Record<string, string> => {
    const missing = names.find((name) => !secrets.has(name));
    if (missing === undefined) return Object.fromEntries(names.map((name) => [name, secrets.get(name) as string]));
    const message = `${owner} needs the secret ${missing}. Set the environment variable ${missing}.`;
    throw new CallError('missing_secret', message);
  };
  return {
    visible,
    scrubber: new Scrubber([...[...secrets].map(([name, value]) => ({ name, value })), ...previous]),
    secretsOf: (tool) => secretsNamed(`The tool ${tool.name}`, tool.secrets),
    readBy(owner, expressions) {
      const missing = fieldsNeeded('env', expressions).find((name) => !Object.hasOwn(visible, name));
      if (missing) throw new CallError('missing_env', `${owner} reads env.${missing}. Set that environment variable.`);
      return { env: visible, secrets: secretsNamed(owner, fieldsRead('secrets', expressions)) };
    },
  };
}

/** Those of these variables that this process lacks. */
export function missingVariables(names: string[]): string[] {
  return names.filter((name) => !process.env[name]).sort();
}
