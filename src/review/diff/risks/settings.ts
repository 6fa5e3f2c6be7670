// The risks in a change to the models and MCP servers in tenon.yaml. Their settings are compared as terms (symbolic
// values), so that moving a value into a variable is not a change.
import type { Expr } from '../../../expr/tree.ts';
import { ownField } from '../../../expr/value.ts';
import type { ModelSettings } from '../../../plan/model.ts';
import type { McpServerSettings } from '../../../plan/settings.ts';
import { exprToTerm } from '../flow/expression.ts';
import { literal, type Term, TermComparer, term } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import { type RiskCode, type RiskContext, type RiskyChange, sourcesOfMismatch } from './risky-change.ts';

/**
 * Finds the risks in the settings of models and MCP servers: a name now points somewhere else, or is given another
 * secret.
 */
export function settingsRisks(context: RiskContext): RiskyChange[] {
  const serverRiskCode = ({ secrets }: McpServerSettings): RiskCode =>
    secrets.length > 0 ? 'secret-redirected' : 'write-changed';
  return [
    ...compareSection(context, 'models', modelTerms, () => 'model-changed'),
    ...compareSection(context, 'servers', serverTerms, serverRiskCode),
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

/** A server's files are left out here, because they are compared as the code of its tools. */
function serverTerms(server: McpServerSettings, { vars }: CatalogVersion): Record<string, Term> {
  const compute = (expr: Expr | undefined): Term => exprToTerm(expr, { names: { vars } });
  const words = server.command?.map((word) => ('file' in word ? term('file') : compute(word)));
  return {
    command: term('list', words),
    env: compute(server.env),
    url: compute(server.url),
    headers: compute(server.headers),
  };
}

function compareSection<T extends ModelSettings | McpServerSettings>(
  { baseVersion, headVersion }: RiskContext,
  section: 'models' | 'servers',
  termsOf: (setting: T, version: CatalogVersion) => Record<string, Term>,
  codeOf: (setting: T) => RiskCode,
): RiskyChange[] {
  const all = ({ side }: CatalogVersion): Record<string, T> => side.plan.settings[section] as Record<string, T>;
  const comparer = new TermComparer(() => true);
  return Object.entries(all(headVersion)).flatMap(([name, after]) => {
    const before = ownField(all(baseVersion), headVersion.settingKey(section, name));
    const settingName = `${section.slice(0, -1)} \`${name}\``;
    const secrets = after.secrets
      .filter((secret) => !before?.secrets.includes(secret))
      .map(
        (secret): RiskyChange => ({
          code: 'new-secret',
          message: `${settingName} is now given the secret \`${secret}\``,
          groupKey: settingName,
        }),
      );
    if (!before) return secrets;
    const oldTerms = termsOf(before, baseVersion);
    const changed = Object.entries(termsOf(after, headVersion)).flatMap(([key, value]) =>
      comparer.mismatches(oldTerms[key] as Term, value).map(
        (mismatch): RiskyChange => ({
          code: codeOf(after),
          message: `${settingName} has another \`${key}\``,
          sources: sourcesOfMismatch(mismatch),
          groupKey: settingName,
        }),
      ),
    );
    return [...secrets, ...changed];
  });
}
