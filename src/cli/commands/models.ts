// `tenon models`: lists the models of tenon.yaml. With `--check`, it tries each and says which setting is wrong.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { tableLines } from '../../commands/render/table.ts';
import { printLines, printLog, printMessage } from '../../commands/render/terminal.ts';
import { asWritten } from '../../expr/show.ts';
import { type Expr, fieldsNeeded, fieldsRead } from '../../expr/tree.ts';
import { expressionsOfModel, modelIn, type Provider } from '../../plan/model.ts';
import { type Plan, secretsOfPlan } from '../../plan/plan.ts';
import { varsOf } from '../../plan/settings.ts';
import { UserError } from '../../plan/user-error.ts';
import { missingVariables, readEnvironment, settingReader } from '../../runtime/calls/environment.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import { DirectModels } from '../../testing/direct-models.ts';
import { type CheckResult, ModelChecker } from '../../testing/model-check.ts';
import { compileValidCatalog } from '../catalog.ts';

interface ModelListing {
  name: string;
  provider: Provider;
  model: string;
  url: string | null;
  fallback: string | null;
  /** The environment variables that it needs, and that are not set. */
  missing: string[];
  checks?: CheckResult[];
}

const models: CommandAction<{ check?: boolean; env?: string }> = async ([only], { check, env, json }) => {
  const { plan } = await compileValidCatalog({ json, lock: false });
  validateEnvironment(plan, env);
  const all = Object.keys(plan.settings.models);
  if (only !== undefined && !all.includes(only)) {
    throw new UserError(`There is no model ${JSON.stringify(only)}. The catalog has: ${all.join(', ') || 'none'}.`);
  }
  const listings = (only === undefined ? all : [only]).map((name) => listingOf(plan, name, env ?? null));
  if (check) {
    if (all.length === 0) throw new UserError('There is no model to check. Declare one under `models` in tenon.yaml.');
    const checker = new ModelChecker(new DirectModels(secretsOfPlan(plan), printLog), plan.settings, env ?? null);
    for (const listing of listings) {
      if (!json) printLines([`${listing.name}: ${listing.model} (${listing.provider})`]);
      listing.checks = await checker.check(listing.name);
      if (!json) printLines(checkLines(listing.checks));
    }
  }
  if (json) printJson(listings);
  else if (all.length === 0) printMessage('No models.');
  else if (!check) printLines(listLines(listings));
  return listings.some(({ checks }) => checks?.some(({ status }) => status === 'failed')) ? 1 : 0;
};
export default models;

function listingOf(plan: Plan, name: string, environment: string | null): ModelListing {
  const settings = modelIn(plan.settings.models, name, environment);
  const variables = readEnvironment(secretsOfPlan(plan));
  const reader = settingReader(`models.${name}`, varsOf(plan.settings, environment), variables);
  /** A setting that reads a secret, or that has no value here, is shown as it is written. */
  function show(expr: Expr): string {
    if (fieldsRead('secrets', [expr]).length > 0) return asWritten(expr);
    try {
      // A URL's user and query may hold a key.
      return variables.scrubber.text(String(reader.value('', expr))).replace(/(?<=:\/\/)[^/]*@|\?.*/gs, '');
    } catch {
      return asWritten(expr);
    }
  }
  return {
    name,
    provider: settings.provider,
    model: show(settings.model),
    url: settings.url ? show(settings.url) : null,
    fallback: settings.fallback ?? null,
    missing: missingVariables([...settings.secrets, ...fieldsNeeded('env', expressionsOfModel(settings))]),
  };
}

function listLines(listings: ModelListing[]): string[] {
  const rows = listings.map(({ name, provider, model, url, fallback, missing }) => [
    name,
    provider,
    model,
    url ?? '',
    fallback ?? '',
    missing.join(', '),
  ]);
  return tableLines([['NAME', 'PROVIDER', 'MODEL', 'URL', 'FALLBACK', 'NOT SET'], ...rows]);
}

function checkLines(results: CheckResult[]): string[] {
  return results.flatMap(({ check, status, message, settings = [] }) => [
    `  ${check.padEnd(8)}${status}${settings.length > 0 ? `   Look at ${settings.join(', ')}.` : ''}`,
    ...(message?.split('\n').map((line) => `    ${line}`) ?? []),
  ]);
}
