// Random edits of a generated catalog. A mutation may change anything, and a refactoring keeps the catalog's behaviour.

import { isObject, type Json, type JsonObject } from '../../src/expr/value.ts';
import type { Modifier } from '../../src/plan/step.ts';
import { type CatalogFiles, embed, type Random, ROUTINE_SCOPE, StepGenerator, TOOLS } from './catalog.ts';

/** Changes the files in place. It returns false if the edit does not apply to them. */
export type Edit = (files: CatalogFiles, random: Random) => unknown;

/** One value in a file, with the list or mapping that contains it. */
interface Slot {
  file: string;
  parent: Record<string | number, Json>;
  key: string | number;
  value: Json;
  /** The keys that lead to the value. */
  path: (string | number)[];
}

type StepSlot = Omit<Slot, 'parent' | 'key' | 'value'> & { parent: Json[]; key: number; value: JsonObject };

const SEQUENCES = ['steps', 'finally', 'requires', 'ensures', 'rollback'];
/** The YAML key of each modifier that `StepGenerator.modifier` can add to any step, or null for the others. */
const MODIFIER_KEYS: Record<Modifier, string | null> = {
  if: 'if',
  disabled: 'enabled',
  forEach: 'for_each',
  repeat: 'repeat',
  lock: 'lock',
  retry: 'retry',
  timeout: 'timeout',
  undo: 'undo',
  fallback: 'fallback',
  expect: null,
  message: null,
  after: null,
  weight: null,
  next: null,
};
const MODIFIERS = Object.values(MODIFIER_KEYS).filter((key) => key !== null);
/** Matches a whole number that is not part of a name or a duration. */
const NUMBER = /(?<![\w.[])\d+(?![\w.])/g;

const REPLACEMENTS: [RegExp, string][] = [
  [/ > /g, ' < '],
  [/ < /g, ' > '],
  [/ \+ /g, ' - '],
  [/ && /g, ' || '],
  [/ \|\| /g, ' && '],
  [/input\.n/g, 'input.m'],
  [/input\.m/g, 'input.n'],
  [/limit6/g, 'step7'],
  [/\.low/g, '.high'],
  [/\.example\.com/g, '.example.net'],
  [/\/(orders|quotes|payments|notes|voids)/g, '/other'],
  [/^GET$/g, 'DELETE'],
  [/^(write|destructive)$/g, 'read'],
  [/^destructive$/g, 'write'],
  [/^(BANK|SHOP|MODEL)_KEY|(?<=secrets\.)\w+/g, 'OTHER_KEY'],
  [/^(finance|legal)$/g, 'ops'],
  [/^deny$/g, 'approve'],
  [/^(5s|10s|7s)$/g, '2m'],
  [/^1m$/g, '5s'],
  [/^(check|rejected|http_500)$/g, 'timeout'],
  [/^small$/g, 'large'],
];

function slotsOf(files: CatalogFiles): Slot[] {
  const inside = (file: string, parent: Json, path: Slot['path']): Slot[] => {
    if (typeof parent !== 'object' || parent === null) return [];
    return (Array.isArray(parent) ? [...parent.entries()] : Object.entries(parent)).flatMap(([key, value]) => [
      { file, parent: parent as Slot['parent'], key, value, path: [...path, key] },
      ...inside(file, value, [...path, key]),
    ]);
  };
  return Object.entries(files).flatMap(([file, content]) => inside(file, content, []));
}

function stepsOf(files: CatalogFiles, under?: string[]): StepSlot[] {
  return slotsOf(files).filter(
    ({ value, path }) => isObject(value) && 'id' in value && (!under || under.includes(path.at(-2) as string)),
  ) as unknown as StepSlot[];
}

/** Replaces one match in one text. */
function replaceOne(slots: Slot[], random: Random, pattern: RegExp, replacement: (found: string) => string): unknown {
  const matches = slots.flatMap((slot) =>
    typeof slot.value === 'string' ? [...slot.value.matchAll(pattern)].map((found) => ({ slot, found })) : [],
  );
  if (matches.length === 0) return false;
  const { slot, found } = random.pick(matches);
  slot.parent[slot.key] =
    found.input.slice(0, found.index) + replacement(found[0]) + found.input.slice(found.index + found[0].length);
  return true;
}

export function editOneOf<T>(
  find: (files: CatalogFiles) => T[],
  change: (found: T, random: Random, files: CatalogFiles) => unknown,
): Edit {
  return (files, random) => {
    const options = find(files);
    return options.length > 0 && change(random.pick(options), random, files);
  };
}

/** Copies a step, and gives new ids to the copy and to the steps inside it. */
function copyOf(step: JsonObject, random: Random): JsonObject {
  const text = JSON.stringify(step);
  const ids = [...text.matchAll(/"id":"(\w+)"/g)].map(([, id]) => id as string);
  return JSON.parse(ids.reduce((copy, id) => copy.replaceAll(id, random.name('s')), text));
}

const inSequence = (files: CatalogFiles): StepSlot[] => stepsOf(files, SEQUENCES);
const isInSchema = ({ path }: Slot): boolean =>
  ['type', 'required'].includes(path.at(-1) as string) || path.at(-2) === 'required';

export const MUTATIONS: Record<string, Edit> = {
  'change a number in a text': (files, random) =>
    replaceOne(slotsOf(files), random, NUMBER, (found) => String(Number(found) + random.pick([1, 3, 50]))),
  'change a word': (files, random) => {
    const [pattern, word] = random.pick(REPLACEMENTS);
    return replaceOne(slotsOf(files), random, pattern, () => word);
  },
  'change a value': editOneOf(
    (files) => slotsOf(files).filter(({ value }) => typeof value === 'number' || typeof value === 'boolean'),
    ({ parent, key, value }, random) => {
      parent[key] = typeof value === 'number' ? value + random.pick([-1, 1, 5]) : !value;
    },
  ),
  'read another step': editOneOf(stepsOf, ({ file }, random, files) => {
    const ids = stepsOf(files).flatMap((slot) => (slot.file === file ? (slot.value.id as string) : []));
    const own = slotsOf(files).filter((slot) => slot.file === file);
    return replaceOne(own, random, /(?<=steps\.)\w+/g, () => random.pick(ids));
  }),
  'remove a key or an item': editOneOf(
    (files) =>
      slotsOf(files).filter(
        (slot) =>
          slot.key !== 'id' &&
          !isInSchema(slot) &&
          (slot.file !== 'tenon.yaml' || slot.path.length > 1) &&
          !(Array.isArray(slot.value) && slot.value.length > 1) &&
          slot.key !== 'production11' &&
          slot.key !== 'properties',
      ),
    ({ parent, key }) => (Array.isArray(parent) ? parent.splice(key as number, 1) : delete parent[key]),
  ),
  'remove a modifier': editOneOf(
    (files) => slotsOf(files).filter(({ key }) => [...MODIFIERS, 'after', 'expect', 'errors'].includes(key as string)),
    ({ parent, key }) => delete parent[key],
  ),
  'add a modifier': editOneOf(stepsOf, ({ value }, random) => {
    const key = random.pick(MODIFIERS);
    return !(key in value) && Object.assign(value, { [key]: new StepGenerator(random).modifier(key, ROUTINE_SCOPE) });
  }),
  'add a step': editOneOf(
    (files) => stepsOf(files, [...SEQUENCES, 'parallel']),
    ({ parent, key }, random) =>
      parent.splice(key + random.below(2), 0, new StepGenerator(random).step({ ...ROUTINE_SCOPE, mayReturn: true })),
  ),
  'remove a step': editOneOf(stepsOf, ({ parent, key }) => parent.splice(key, 1)),
  'repeat a step': editOneOf(inSequence, ({ parent, key, value }, random) =>
    parent.splice(key + 1, 0, copyOf(value, random)),
  ),
  'move a step': editOneOf(stepsOf, ({ file, parent, key, value }, random, files) => {
    parent.splice(key, 1);
    const places = stepsOf(files).filter((slot) => slot.file === file && (slot.parent === parent || random.chance(30)));
    const place = random.pick(places);
    return places.length > 0 && place.parent.splice(place.key + random.below(2), 0, value);
  }),
  'run steps side by side': editOneOf(
    inSequence,
    ({ parent, key }, random) =>
      key + 1 < parent.length && parent.splice(key, 0, { id: random.name('s'), parallel: parent.splice(key, 2) }),
  ),
  'call another tool': editOneOf(
    (files) => slotsOf(files).filter(({ key }) => key === 'tool'),
    ({ parent }, random) => Object.assign(parent, { tool: random.pick([...TOOLS.reads, ...TOOLS.writes]) }),
  ),
  'call another skill': editOneOf(
    (files) => slotsOf(files).filter(({ key }) => key === 'skill'),
    ({ parent }, random, files) => Object.assign(parent, { skill: random.pick(namesIn(files, /skill\d+/g)) }),
  ),
  'pass another argument': editOneOf(
    (files) => stepsOf(files).filter(({ value }) => isObject(value.with)),
    ({ value }, random) =>
      Object.assign(value.with as object, value.tool ? { m: random.below(3) } : { trusted: random.chance(50) }),
  ),
  'add a role': editOneOf(
    (files) => slotsOf(files).filter(({ key }) => key === 'approvers'),
    ({ value }) => (value as Json[]).push('everyone'),
  ),
  'override a variable': ({ 'tenon.yaml': settings }, random) => {
    const environments = settings?.environments as Record<string, JsonObject>;
    return Object.assign(
      environments.production11 as JsonObject,
      random.pick([{ step7: 5 }, { live9: false }, { fees8: { low: 3, high: 9 } }]),
    );
  },
};

function namesIn(files: CatalogFiles, pattern: RegExp): string[] {
  return [...new Set(JSON.stringify(files).match(pattern))];
}

export function rename(pattern: RegExp): Edit {
  return editOneOf(
    (files) => namesIn(files, pattern),
    (name, random, files) => {
      // A split's id is hashed together with `by`, so a new id would send the same input to another arm.
      if (stepsOf(files).some(({ value }) => value.id === name && value.by)) return false;
      const text = JSON.stringify(files).replaceAll(
        new RegExp(`\\b${name}\\b`, 'g'),
        random.name(`new_${name.replace(/\d+/, '')}`),
      );
      for (const file of Object.keys(files)) delete files[file];
      return Object.assign(files, JSON.parse(text));
    },
  );
}

/** Whether a step reads only `input`, `vars` and its inner steps, and nothing outside reads those inner steps. */
function isSelfContained(step: JsonObject, file: JsonObject): boolean {
  const text = JSON.stringify(step);
  const rest = JSON.stringify(file).replace(text, '');
  const ids = [...text.matchAll(/"id":"(\w+)"/g)].map(([, id]) => id as string);
  const reads = [...text.matchAll(/(?:steps|visits)\.(\w+)/g)].map(([, id]) => id as string);
  const readsContext = /\b(item|index|previous|result\.n|error\.code)\b|"return"/.test(text);
  return !readsContext && reads.every((id) => ids.includes(id)) && ids.slice(1).every((id) => !rest.includes(id));
}

const isInAgent = ({ file, path }: StepSlot): boolean => file.startsWith('agents/') || path.includes('agent');

export const REFACTORINGS: Record<string, Edit> = {
  'rename a step': rename(/\bs\d+\b/g),
  'rename a definition': rename(/\b(look1|quote2|pay3|note4|void5|(skill|workflow|agent)\d+)\b/g),
  'rename a setting': rename(/\b(limit6|step7|fees8|live9|bank10|production11|model12|policy\d+)\b/g),
  'describe a workflow': editOneOf(
    (files) => Object.entries(files).filter(([file]) => file.startsWith('workflows/')),
    ([, workflow]) => Object.assign(workflow, { description: 'Other words.' }),
  ),
  'extract a value step': editOneOf(
    (files) =>
      inSequence(files).filter(
        ({ value }) =>
          value.if ||
          (value.with && !value.for_each && !value.repeat) ||
          (value.check && !value.for_each && !value.repeat),
      ),
    ({ parent, key, value }, random) => {
      const id = random.name('s');
      const own = value.if ? 'if' : value.check ? 'check' : 'with';
      parent.splice(key, 0, { id, value: own === 'with' ? (value.with as Json) : embed(value[own] as string) });
      value[own] = own === 'with' ? embed(`steps.${id}`) : `steps.${id}`;
    },
  ),
  'extract a variable': (files, random) => {
    const name = random.name('var');
    const isExpression = ({ key, value }: Slot): boolean =>
      key === 'if' || key === 'check' || /^\$\{\{[^}]*\}\}$/.test(String(value));
    return replaceOne(slotsOf(files).filter(isExpression), random, NUMBER, (found) => {
      Object.assign(files['tenon.yaml']?.vars as JsonObject, { [name]: Number(found) });
      return `vars.${name}`;
    });
  },
  'extract a group': editOneOf(inSequence, ({ parent, key }, random) =>
    parent.splice(key, 0, { id: random.name('s'), steps: parent.splice(key, 1 + random.below(2)) }),
  ),
  'move a condition to a group': editOneOf(
    (files) => inSequence(files).filter(({ value }) => value.if),
    ({ parent, key, value: { if: condition, ...step } }, random) => {
      parent[key] = { id: random.name('s'), if: condition as string, steps: [step] };
    },
  ),
  'extract a skill': editOneOf(
    (files) =>
      inSequence(files).filter(
        (slot) => !isInAgent(slot) && isSelfContained(slot.value, files[slot.file] as JsonObject),
      ),
    ({ file, parent, key, value: { if: condition, ...step } }, random, files) => {
      const skill = random.name('skill');
      const { properties, ...input } = (files[file] as JsonObject).input as { properties: Record<string, JsonObject> };
      const plain = Object.entries(properties).map(([name, { maximum: _, ...field }]) => [name, field]);
      files[`skills/${skill}.yaml`] = { input: { ...input, properties: Object.fromEntries(plain) }, steps: [step] };
      parent[key] = { id: step.id as string, ...(condition && { if: condition }), skill, with: embed('input') };
    },
  ),
  'put a step in both arms of a split': editOneOf(
    (files) => inSequence(files).filter(({ value }) => !/"by"/.test(JSON.stringify(value))),
    ({ parent, key, value: { if: condition, ...step } }, random) => {
      const split = [1, 2].map((weight) => ({ ...copyOf(step, random), weight }));
      parent[key] = { id: step.id as string, ...(condition && { if: condition }), split };
    },
  ),
  'write out a default': editOneOf(
    (files) => stepsOf(files).filter(({ value }) => value.tool && isObject(value.with) && !('m' in value.with)),
    ({ value }) => Object.assign(value.with as object, { m: 1 }),
  ),
};
