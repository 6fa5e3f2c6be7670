import { fieldsRead } from '../../expr/tree.ts';
import { expressionsOfRequest } from '../../plan/definition.ts';
import { type Plan, secretsOfPlan } from '../../plan/plan.ts';
import { expressionsOfServer } from '../../plan/settings.ts';

/** The environment variables that programs need in order to start, on Unix and on Windows. */
const SYSTEM_VARIABLE =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|TMPDIR|LD_LIBRARY_PATH|VIRTUAL_ENV|PYTHONPATH|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|ESBUILD_BINARY_PATH|PATHEXT|SYSTEMROOT|SYSTEMDRIVE|COMSPEC|TEMP|TMP|USERPROFILE|(LOCAL)?APPDATA)$/i;

/**
 * Removes from this process every environment variable but the system's and those that the catalog reads as `env.NAME`.
 * This is an allow list because a server also holds secrets that no catalog declares, such as its cloud credentials.
 */
export function keepOnlyTestVariables(plan: Plan, otherSecrets: string[]): void {
  const requests = plan
    .definitions()
    .flatMap((one) => (one.kind === 'tool' && one.implementation.via === 'http' ? one.implementation : []))
    .flatMap(expressionsOfRequest);
  const namesRead = fieldsRead('env', [
    ...requests,
    ...Object.values(plan.settings.servers).flatMap(expressionsOfServer),
  ]);
  const secrets = [...secretsOfPlan(plan), ...otherSecrets];
  for (const name of Object.keys(process.env)) {
    if (secrets.includes(name) || !(SYSTEM_VARIABLE.test(name) || namesRead.includes(name))) delete process.env[name];
  }
}
