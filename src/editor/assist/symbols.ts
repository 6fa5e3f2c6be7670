// Lists a catalog's symbols, such as definitions, steps, variables and fields, each with the place that declares it.
import { CompletionItemKind as Kinds, type MarkupContent } from 'vscode-languageserver';
import type { Compilation, Place } from '../../compiler/index.ts';
import { childPlace, keyPlace } from '../../compiler/index.ts';
import { showBriefly } from '../../expr/show.ts';
import { isObject, type JsonObject } from '../../expr/value.ts';
import { stepsById } from '../../plan/address.ts';
import type { Definition } from '../../plan/definition.ts';
import type { ModelSettings } from '../../plan/model.ts';
import type { Kind } from '../../plan/reference.ts';
import type { Step } from '../../plan/step.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import { objectsIn, showType, type Type, unionOf } from '../../types/index.ts';
import { definitionDoc, markdownDoc, valueDoc } from './documentation.ts';

export interface CatalogSymbol {
  name: string;
  kind: Kinds;
  /** Where the symbol is declared. A built-in symbol has no such place. */
  target?: Place | undefined;
  /** A few words to show beside the name in a completion list. */
  detail?: string | undefined;
  documentation?: (() => MarkupContent) | undefined;
  isDeprecated?: boolean;
  isRequired?: boolean;
}

export function definitionsOf({ plan, origins, typing }: Compilation, ...kinds: Kind[]): CatalogSymbol[] {
  return plan
    .definitions()
    .filter(({ kind }) => kinds.includes(kind))
    .map((definition) => ({
      name: definition.name,
      kind: Kinds.Function,
      target: origins.of(definition),
      detail: definition.description?.split('\n', 1)[0],
      documentation: () => definitionDoc(definition, typing),
      isDeprecated: definition.deprecated !== undefined,
    }));
}

/** A definition's steps, without those that the compiler generates for a skill. */
export function stepsOf({ origins }: Compilation, definition: Definition, prefix = ''): CatalogSymbol[] {
  const placeOf = (step: Step): Place => origins.of(definition.kind === 'tool' ? definition : step);
  return [...stepsById(definition).values()]
    .filter((step) => definition.kind !== 'skill' || placeOf(step).path.length > 0)
    .map((step) => {
      const { id, action } = step;
      const detail = action.kind === 'call' ? `${action.target.kind} ${action.target.name}` : action.kind;
      const target = childPlace(placeOf(step), 'id');
      return {
        name: prefix + id,
        kind: Kinds.Reference,
        target,
        detail,
        documentation: () => markdownDoc(`step ${id}: ${detail}`),
      };
    });
}

function settingSymbols<T>(
  key: string,
  all: Record<string, T>,
  describe: (name: string, one: T) => MarkupContent,
): CatalogSymbol[] {
  return Object.entries(all).map(([name, one]) => ({
    name,
    kind: Kinds.Variable,
    target: keyPlace({ file: SETTINGS_FILE, path: [key, name] }),
    documentation: () => describe(name, one),
  }));
}

export function variablesOf({ plan: { settings } }: Compilation): CatalogSymbol[] {
  return settingSymbols('vars', settings.vars, (name, value) => {
    const shown = JSON.stringify(value);
    const overlays = Object.entries(settings.environments)
      .filter(([, vars]) => JSON.stringify(vars[name]) !== shown)
      .map(([environment, vars]) => `\n// ${environment}: ${JSON.stringify(vars[name])}`);
    return markdownDoc(`vars.${name} = ${shown}${overlays.join('')}`);
  });
}

export function environmentsOf({ plan }: Compilation): CatalogSymbol[] {
  return settingSymbols('environments', plan.settings.environments, (name, vars) =>
    markdownDoc(`environment ${name} = ${JSON.stringify(vars, null, 2)}`),
  );
}

export function modelsOf({ plan }: Compilation): CatalogSymbol[] {
  const show = ({ provider, model, fallback }: ModelSettings): string =>
    `${provider} ${showBriefly(model)}${fallback === undefined ? '' : `, fallback ${fallback}`}`;
  return settingSymbols('models', plan.settings.models, (name, model) => {
    const variants = Object.entries(model.environments ?? {}).map(([where, one]) => `\n// ${where}: ${show(one)}`);
    return markdownDoc(`model ${name}: ${show(model)}${variants.join('')}`);
  });
}

export function serversOf({ plan }: Compilation): CatalogSymbol[] {
  return settingSymbols('servers', plan.settings.servers, (name, { url }) =>
    markdownDoc(`server ${name}: ${url ? showBriefly(url) : 'a process'}`),
  );
}

/** The fields of each object that a value may be. */
export function fieldsOf({ origins }: Compilation, type: Type): (CatalogSymbol & { type: Type })[] {
  const objects = objectsIn(type) as (Type & { kind: 'object' })[];
  const placeOf = (name: string): Place | undefined => {
    for (const { root, schemas } of objects.flatMap(({ origin }) => origin ?? [])) {
      const holder = schemas
        .filter(isObject)
        .find(({ properties }) => isObject(properties) && Object.hasOwn(properties, name));
      const place = holder && origins.ofSubschema(root as JsonObject, holder);
      if (place) return keyPlace(childPlace(place, 'properties', name));
    }
    return undefined;
  };
  return [...new Set(objects.flatMap(({ fields }) => [...fields.keys()]))].map((name) => {
    const field = unionOf(objects.flatMap(({ fields }) => fields.get(name) ?? []));
    const detail = showType(field, 1);
    return {
      name,
      kind: Kinds.Field,
      type: field,
      target: placeOf(name),
      detail,
      documentation: () => valueDoc(name, field),
    };
  });
}
