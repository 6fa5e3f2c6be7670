// The format of a JSON export: its types, how one is read, and which file paths it may contain.
import { parseJson } from '../../expr/json.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Ref } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { decodeFiles, type FileSet } from '../../source/file-set.ts';
import { PARENT_SEGMENT } from '../../source/mounts.ts';
import { readSource, refuseOtherKind } from '../source-file.ts';

export const FORMAT = 'tenon-export';
export const VERSION = 1;
const EXPORT_KIND = 'an export of Tenon';

/** The part of tenon.yaml that is exported with the definitions. */
export interface ExportedSettings {
  vars: JsonObject;
  environments: Record<string, JsonObject>;
  models: JsonObject;
  servers: JsonObject;
  policies: JsonObject[];
}

/** One definition with all that it needs. */
export interface JsonExport extends Ref {
  format: typeof FORMAT;
  version: typeof VERSION;
  definitions: Ref[];
  settings: ExportedSettings;
  /** What the importing catalog must provide. Secrets are listed by name only. */
  requires: { secrets: string[]; packages: string[]; packs: string[] };
  files: FileSet;
}

export type ParsedExport = Pick<JsonExport, 'settings' | 'requires'> & { files: Map<string, Buffer> };

export function readExport(path: string): ParsedExport {
  const text = readSource(path);
  const refuse = (cause: string): never => {
    throw new UserError(`${path} cannot be imported: ${cause}.`);
  };
  const value = parse(text);
  if (!isObject(value as Json) || (value as JsonObject).format !== FORMAT) {
    if (value instanceof Error && text.includes(`"${FORMAT}"`)) refuse(`it is not valid JSON (${value.message})`);
    refuseOtherKind(path, text, EXPORT_KIND);
    refuse('it was not written by `tenon export --format json`');
  }
  const { version, files, settings = {}, requires = {} } = value as JsonObject;
  if (version !== VERSION) {
    const advice = typeof version === 'number' && version > VERSION ? '. Upgrade Tenon' : '';
    refuse(`it has version ${JSON.stringify(version)}, and this Tenon reads version ${VERSION}${advice}`);
  }
  const mapping = (found: Json = {}, at: string): JsonObject =>
    isObject(found) ? found : refuse(`\`${at}\` must be an object`);
  const list = (found: Json = [], at: string): Json[] =>
    Array.isArray(found) ? found : refuse(`\`${at}\` must be a list`);
  const names = (key: string): string[] =>
    list(mapping(requires, 'requires')[key], `requires.${key}`).map((name) =>
      typeof name === 'string' ? name : refuse(`\`requires.${key}\` must be a list of names`),
    );
  const { vars, environments, models, servers, policies, ...others } = mapping(settings, 'settings');
  for (const key of Object.keys(others)) refuse(`\`settings\` has the unknown key ${JSON.stringify(key)}`);
  const overlays = Object.entries(mapping(environments, 'settings.environments'));
  return {
    files: decodeFiles(files) ?? refuse('`files` must give each path a list of lines, or `{ "base64": … }`'),
    requires: { secrets: names('secrets'), packages: names('packages'), packs: names('packs') },
    settings: {
      vars: mapping(vars, 'settings.vars'),
      environments: Object.fromEntries(overlays.map(([name, one]) => [name, mapping(one, 'settings.environments.*')])),
      models: mapping(models, 'settings.models'),
      servers: mapping(servers, 'settings.servers'),
      policies: list(policies, 'settings.policies').map((one) => mapping(one, 'settings.policies.*')),
    },
  };
}

function parse(text: string): Json | Error {
  try {
    return parseJson(text, 'refuse');
  } catch (error) {
    return error as Error;
  }
}

const UNPORTABLE = /[\\:*?"<>|\p{Cc}\p{Cf}]|[. ]$|^git~\d/iu;
const TOOLING_FOLDER = new RegExp(`^(dist|${PARENT_SEGMENT})/|(^|/)node_modules(/|$)`, 'i');
const TOOLING_FILE =
  /^(tenon\.(ya?ml|lock|packs\.json|d\.ts)|package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-[\w-]+\.yaml|(docs\/)?CODEOWNERS)$/i;

/** The reason why a file with this path may not be exported or imported, or undefined if it may. */
export function pathProblem(path: string): string | undefined {
  const parts = path.split('/');
  if (parts.some((part) => part === '' || part === '.' || part === '..')) return 'is no plain path inside the catalog';
  if (parts.some((part) => part.startsWith('.'))) return 'is hidden, as .git, .github and .env are';
  if (parts.some((part) => UNPORTABLE.test(part))) return 'is no name on every system';
  return TOOLING_FOLDER.test(path) || TOOLING_FILE.test(path) ? "belongs to the catalog's own tooling" : undefined;
}
