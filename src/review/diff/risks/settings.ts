// The risks in a change to the models and MCP servers in tenon.yaml. Their settings are compared as terms (symbolic
// values), so that moving a value into a variable is not a change.
import type { Expr } from '../../../expr/tree.ts';
import { ownField } from '../../../expr/value.ts';
import { reachable } from '../../../plan/collections.ts';
import { type ModelSettings, modelIn, type Price, variantsOf } from '../../../plan/model.ts';
import {
  catalogCostLimit,
  modelsNamedBy,
  modelsTried,
  modelsUnderMaxCost,
  runEnvironments,
} from '../../../plan/model-use.ts';
import type { Plan } from '../../../plan/plan.ts';
import type { McpServerSettings } from '../../../plan/settings.ts';
import { exprToTerm } from '../flow/expression.ts';
import { ABSENT, literal, type Term, TermComparer, term } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import { type RiskCode, type RiskContext, type RiskyChange, sourcesOfMismatch } from './risky-change.ts';

/** A risky change whose message still lacks its subject. */
type SettingChange = Omit<RiskyChange, 'groupKey'>;

/**
 * Finds the risks in the settings of models and MCP servers: a name now points somewhere else, or is given another
 * secret.
 */
export function settingsRisks(context: RiskContext): RiskyChange[] {
  const { models, servers } = context.head.plan.settings;
  return [
    ...Object.keys(models).flatMap((name) => modelRisks(name, context)),
    ...Object.entries(servers).flatMap(([name, server]) => serverRisks(name, server, context)),
  ];
}

/** Compares what a model's name stands for in each environment of the head. */
function modelRisks(name: string, context: RiskContext): RiskyChange[] {
  const { base, head, baseVersion, headVersion } = context;
  const [oldModels, { models }] = [base.plan.settings.models, head.plan.settings];
  const baseName = headVersion.settingKey('models', name);
  const isInBase = (one: string): boolean => Object.hasOwn(oldModels, headVersion.settingKey('models', one));
  // A model that is added as a fallback is one edit together with the `fallback` that names it.
  const namedBy = (one: string): string[] =>
    Object.keys(models).filter((other) =>
      variantsOf(models[other] as ModelSettings).some(({ fallback }) => fallback === one),
    );
  const groupKey = `model ${[...reachable([name], namedBy)].find(isInBase) ?? name}`;

  return runEnvironments(head.plan.settings).flatMap((environment) => {
    const before = isInBase(name) ? modelIn(oldModels, baseName, baseVersion.environmentName(environment)) : undefined;
    const after = modelIn(models, name, environment);
    const [wasReplaced, isReplaced] = [before !== ownField(oldModels, baseName), after !== models[name]];
    const changes = newSecrets(before, after);
    if (before) {
      const differing = differingKeys(
        modelTerms(before, baseVersion, environment),
        modelTerms(after, headVersion, environment),
        (key) => (key === 'max_context' ? 'budget-raised' : 'model-changed'),
      );
      // If the environment gains or loses a model of its own, that is the cause, whichever variables it reads.
      changes.push(...differing.map((change) => (wasReplaced === isReplaced ? change : { ...change, sources: [] })));
      if (isCheaper(before.price, after.price) && isUnderCostLimit(after, environment, head.plan)) {
        changes.push({ code: 'budget-raised', message: 'has a lower `price`, so a cost limit allows more requests' });
      }
    }
    const where = wasReplaced || isReplaced ? ` in the environment \`${environment}\`` : '';
    return changes.map((change) => ({ ...change, message: `model \`${name}\`${where} ${change.message}`, groupKey }));
  });
}

/** The terms for a model's keys in one environment of the head. */
export function modelTerms(
  model: ModelSettings,
  version: CatalogVersion,
  environment: string | null,
): Record<string, Term> {
  const vars = version.varsIn([environment]);
  const compute = (expr: Expr | undefined): Term => exprToTerm(expr, { names: { vars } });
  return {
    provider: literal(model.provider),
    model: compute(model.model),
    url: compute(model.url),
    api_key: compute(model.apiKey),
    headers: compute(model.headers),
    options: literal(model.options ?? {}),
    max_context: literal(model.maxContext),
    fallback: literal(model.fallback && version.settingKey('models', model.fallback)),
  };
}

function isCheaper(before: Price | undefined, after: Price | undefined): boolean {
  return Object.entries(before ?? {}).some(([key, rate]) => (after?.[key as keyof Price] ?? 0) < rate);
}

function isUnderCostLimit(model: ModelSettings, environment: string | null, plan: Plan): boolean {
  const definitions = plan.definitions();
  const names = catalogCostLimit(plan.settings)
    ? modelsNamedBy(definitions)
    : [...modelsUnderMaxCost(definitions, plan.find).keys()];
  return names.some((name) => modelsTried(plan.settings, name, environment).includes(model));
}

function serverRisks(name: string, after: McpServerSettings, context: RiskContext): RiskyChange[] {
  const { base, baseVersion, headVersion } = context;
  const before = ownField(base.plan.settings.servers, headVersion.settingKey('servers', name));
  const code = after.secrets.length > 0 ? 'secret-redirected' : 'write-changed';
  const differing = before
    ? differingKeys(serverTerms(before, baseVersion), serverTerms(after, headVersion), () => code)
    : [];
  return [...newSecrets(before, after), ...differing].map((change) => ({
    ...change,
    message: `server \`${name}\` ${change.message}`,
    groupKey: `server ${name}`,
  }));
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

function newSecrets(before: { secrets: string[] } | undefined, after: { secrets: string[] }): SettingChange[] {
  return after.secrets
    .filter((secret) => !before?.secrets.includes(secret))
    .map((secret) => ({ code: 'new-secret', message: `is now given the secret \`${secret}\`` }));
}

function differingKeys(
  oldTerms: Record<string, Term>,
  newTerms: Record<string, Term>,
  codeOf: (key: string) => RiskCode,
): SettingChange[] {
  const comparer = new TermComparer(() => true);
  return Object.entries(newTerms).flatMap(([key, value]) => {
    const oldValue = oldTerms[key] as Term;
    const what = oldValue.op === ABSENT.op ? 'now has' : value.op === ABSENT.op ? 'no longer has' : 'has another';
    return comparer.mismatches(oldValue, value).map((mismatch) => ({
      code: codeOf(key),
      message: `${what} \`${key}\``,
      sources: sourcesOfMismatch(mismatch),
    }));
  });
}
