import { ownField } from '../../../expr/fields.ts';
import type { Expr } from '../../../expr/tree.ts';
import type { McpServerSettings, ModelSettings } from '../../../plan/settings.ts';
import { exprToTerm } from '../flow/expression.ts';
import { literal, type Term, TermComparer, term } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import { type RiskCode, type RiskContext, type RiskyChange, sourcesOfMismatch } from './risky-change.ts';

/** Who answers under the name of a model or a server, and which secrets go there. */
export function settingsRisks(context: RiskContext): RiskyChange[] {
  const ofServer = ({ secrets }: McpServerSettings): RiskCode =>
    secrets.length > 0 ? 'secret-redirected' : 'write-changed';
  return [
    ...compare(context, 'models', modelTerms, () => 'model-changed'),
    ...compare(context, 'servers', serverParts, ofServer),
  ];
}

export function modelTerms(model: ModelSettings, { vars }: CatalogVersion): Record<string, Term> {
  const compute = (expr: Expr | undefined): Term => exprToTerm(expr, { names: { vars } });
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
function serverParts(server: McpServerSettings, { vars }: CatalogVersion): Record<string, Term> {
  const compute = (expr: Expr | undefined): Term => exprToTerm(expr, { names: { vars } });
  const words = server.command?.map((word) => ('file' in word ? term('file') : compute(word)));
  return {
    command: term('list', words),
    env: compute(server.env),
    url: compute(server.url),
    headers: compute(server.headers),
  };
}

function compare<T extends ModelSettings | McpServerSettings>(
  { old, now }: RiskContext,
  section: 'models' | 'servers',
  partsOf: (setting: T, version: CatalogVersion) => Record<string, Term>,
  codeOf: (setting: T) => RiskCode,
): RiskyChange[] {
  const all = ({ side }: CatalogVersion): Record<string, T> => side.plan.settings[section] as Record<string, T>;
  const terms = new TermComparer(() => true);
  return Object.entries(all(now)).flatMap(([name, after]) => {
    const before = ownField(all(old), now.settingKey(section, name));
    const cause = `${section.slice(0, -1)} \`${name}\``;
    const secrets = after.secrets
      .filter((secret) => !before?.secrets.includes(secret))
      .map(
        (secret): RiskyChange => ({
          code: 'new-secret',
          message: `${cause} is now given the secret \`${secret}\``,
          cause,
        }),
      );
    if (!before) return secrets;
    const was = partsOf(before, old);
    const changed = Object.entries(partsOf(after, now)).flatMap(([key, value]) =>
      terms.mismatches(was[key] as Term, value).map(
        (one): RiskyChange => ({
          code: codeOf(after),
          message: `${cause} has another \`${key}\``,
          sources: sourcesOfMismatch(one),
          cause,
        }),
      ),
    );
    return [...secrets, ...changed];
  });
}
