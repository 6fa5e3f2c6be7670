import { ownField } from '../../../expr/fields.ts';
import type { Expr } from '../../../expr/tree.ts';
import type { McpServerSettings } from '../../../plan/server.ts';
import type { ModelSettings } from '../../../plan/settings.ts';
import { termOf } from '../flow/expression.ts';
import { literal, type Term, TermComparer, term } from '../flow/term.ts';
import type { Version } from '../flow/version.ts';
import { type Context, type Finding, type RiskCode, sourcesOf } from './finding.ts';

/** Who answers under the name of a model or a server, and which secrets go there. */
export function settingsChanged(context: Context): Finding[] {
  const ofServer = ({ secrets }: McpServerSettings): RiskCode =>
    secrets.length > 0 ? 'secret-redirected' : 'write-changed';
  return [
    ...compare(context, 'models', modelParts, () => 'model-changed'),
    ...compare(context, 'servers', serverParts, ofServer),
  ];
}

export function modelParts(model: ModelSettings, { vars }: Version): Record<string, Term> {
  const compute = (expr: Expr | undefined): Term => termOf(expr, { names: { vars } });
  return {
    provider: literal(model.provider),
    model: compute(model.model),
    url: compute(model.url),
    api_key: compute(model.apiKey),
    headers: compute(model.headers),
    options: literal(model.options ?? {}),
  };
}

/** A server's files are compared as the code of its tools. */
function serverParts(server: McpServerSettings, { vars }: Version): Record<string, Term> {
  const compute = (expr: Expr | undefined): Term => termOf(expr, { names: { vars } });
  const words = server.command?.map((word) => ('file' in word ? term('file') : compute(word)));
  return {
    command: term('list', words),
    env: compute(server.env),
    url: compute(server.url),
    headers: compute(server.headers),
  };
}

function compare<T extends ModelSettings | McpServerSettings>(
  { old, now }: Context,
  section: 'models' | 'servers',
  partsOf: (setting: T, version: Version) => Record<string, Term>,
  codeOf: (setting: T) => RiskCode,
): Finding[] {
  const all = ({ side }: Version): Record<string, T> => side.plan.settings[section] as Record<string, T>;
  const terms = new TermComparer(() => true);
  return Object.entries(all(now)).flatMap(([name, after]) => {
    const before = ownField(all(old), now.settingKey(section, name));
    const cause = `${section.slice(0, -1)} \`${name}\``;
    const secrets = after.secrets
      .filter((secret) => !before?.secrets.includes(secret))
      .map(
        (secret): Finding => ({ code: 'new-secret', message: `${cause} is now given the secret \`${secret}\``, cause }),
      );
    if (!before) return secrets;
    const was = partsOf(before, old);
    const changed = Object.entries(partsOf(after, now)).flatMap(([key, value]) =>
      terms.mismatches(was[key] as Term, value).map(
        (one): Finding => ({
          code: codeOf(after),
          message: `${cause} has another \`${key}\``,
          sources: sourcesOf(one),
          cause,
        }),
      ),
    );
    return [...secrets, ...changed];
  });
}
