import { parseJson } from '../../expr/json.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Ref } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { decodeFiles, type FileSet } from '../../source/file-set.ts';
import { readSource, refuseOtherKind } from '../source-file.ts';

export const FORMAT = 'tenon-export';
export const VERSION = 1;
const EXPORT_KIND = 'an export of Tenon';

/** The part of tenon.yaml that travels with the definitions. */
export interface CarriedSettings {
  vars: JsonObject;
  environments: Record<string, JsonObject>;
  models: JsonObject;
  servers: JsonObject;
  policies: JsonObject[];
}

/** One definition with all that it needs. */
export interface Export extends Ref {
  format: typeof FORMAT;
  version: typeof VERSION;
  definitions: Ref[];
  settings: CarriedSettings;
  /** What does not travel. Of a secret there is only the name. */
  requires: { secrets: string[]; packages: string[]; packs: string[] };
  files: FileSet;
}

export type Importable = Pick<Export, 'settings' | 'requires'> & { files: Map<string, Buffer> };

export function readExport(path: string): Importable {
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
