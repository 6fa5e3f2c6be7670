// The things in a catalog that have names, each with where it is declared.
import { CompletionItemKind as Kinds, type MarkupContent } from 'vscode-languageserver';
import type { Compilation, Place } from '../../compiler/index.ts';
import { childPlace, keyPlace } from '../../compiler/index.ts';
import { showBriefly } from '../../expr/show.ts';
import { isObject, type JsonObject } from '../../expr/value.ts';
import { stepsById } from '../../plan/address.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Kind } from '../../plan/reference.ts';
import type { Step } from '../../plan/step.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import { objectsIn, showType, type Type, unionOf } from '../../types/index.ts';
import { about, aboutDefinition, aboutValue } from './about.ts';

export interface Named {
  name: string;
  kind: Kinds;
  /** Where it is declared, if anywhere. */
  target?: Place | undefined;
  /** A few words beside its name in a list. */
  detail?: string | undefined;
  about?: (() => MarkupContent) | undefined;
  isDeprecated?: boolean;
  isRequired?: boolean;
}

export function definitionsOf({ plan, origins, typing }: Compilation, ...kinds: Kind[]): Named[] {
  return plan
    .definitions()
    .filter(({ kind }) => kinds.includes(kind))
    .map((definition) => ({
      name: definition.name,
      kind: Kinds.Function,
      target: origins.of(definition),
      detail: definition.description?.split('\n', 1)[0],
      about: () => aboutDefinition(definition, typing),
      isDeprecated: definition.deprecated !== undefined,
    }));
}

/** Less those that the compiler adds for a skill's card. */
export function stepsOf({ origins }: Compilation, definition: Definition, prefix = ''): Named[] {
  const placeOf = (step: Step): Place => origins.of(definition.kind === 'tool' ? definition : step);
  return [...stepsById(definition).values()]
    .filter((step) => definition.kind !== 'skill' || placeOf(step).path.length > 0)
    .map((step) => {
      const { id, action } = step;
      const detail = action.kind === 'call' ? `${action.target.kind} ${action.target.name}` : action.kind;
      const target = childPlace(placeOf(step), 'id');
      return { name: prefix + id, kind: Kinds.Reference, target, detail, about: () => about(`step ${id}: ${detail}`) };
    });
}

function settingsOf<T>(
  key: string,
  all: Record<string, T>,
  describe: (name: string, one: T) => MarkupContent,
): Named[] {
  return Object.entries(all).map(([name, one]) => ({
    name,
    kind: Kinds.Variable,
    target: keyPlace({ file: SETTINGS_FILE, path: [key, name] }),
    about: () => describe(name, one),
  }));
}

export function variablesOf({ plan: { settings } }: Compilation): Named[] {
  return settingsOf('vars', settings.vars, (name, value) => {
    const shown = JSON.stringify(value);
    const overlays = Object.entries(settings.environments)
      .filter(([, vars]) => JSON.stringify(vars[name]) !== shown)
      .map(([environment, vars]) => `\n// ${environment}: ${JSON.stringify(vars[name])}`);
    return about(`vars.${name} = ${shown}${overlays.join('')}`);
  });
}

export function environmentsOf({ plan }: Compilation): Named[] {
  return settingsOf('environments', plan.settings.environments, (name, vars) =>
    about(`environment ${name} = ${JSON.stringify(vars, null, 2)}`),
  );
}

export function modelsOf({ plan }: Compilation): Named[] {
  return settingsOf('models', plan.settings.models, (name, { provider, model }) =>
    about(`model ${name}: ${provider} ${showBriefly(model)}`),
  );
}

export function serversOf({ plan }: Compilation): Named[] {
  return settingsOf('servers', plan.settings.servers, (name, { url }) =>
    about(`server ${name}: ${url ? showBriefly(url) : 'a process'}`),
  );
}

/** The fields of each object that a value may be. */
export function fieldsOf({ origins }: Compilation, type: Type): (Named & { type: Type })[] {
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
      about: () => aboutValue(name, field),
    };
  });
}
