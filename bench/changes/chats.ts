// Generates catalogs with a chat whose steps read a state that earlier messages have left, and edits them.
import type { JsonObject } from '../../src/expr/value.ts';
import { type CatalogFiles, embed, generateCatalog, type Random, ROUTINE_SCOPE, StepGenerator } from './catalog.ts';
import type { ChangeGenerator } from './check.ts';
import { editOneOf, MUTATIONS, rename } from './edits.ts';

const CHAT = 'workflows/workflow15.yaml';
const FIELDS = ['total', 'last', 'spare'];
/** `spare` is read only by `remember`, so it may reach a write two messages later or never. */
const STATE_READS = FIELDS.map((field) => `conversation.state.${field}`);

function catalog(random: Random): CatalogFiles {
  const general = generateCatalog(random);
  const generator = new StepGenerator(random);
  const scope = { ...ROUTINE_SCOPE, numbers: [...ROUTINE_SCOPE.numbers, ...STATE_READS.slice(0, 2)], mayReturn: true };
  const steps = Array.from({ length: 2 + random.below(2) }, () => generator.step(scope));
  // A `return` may come before any step, so `remember` must allow for its absence.
  const results = scope.numbers.flatMap((read) => /steps\.\w+(?=\??\.n)/.exec(read) ?? []);
  const numbers = ['input.n', 'result.n', ...STATE_READS, ...results.map((read) => `(${read}?.n ?? 0)`)];
  const each = (make: () => JsonObject | string): JsonObject =>
    Object.fromEntries(FIELDS.map((field) => [field, make()]));
  const field = (): JsonObject => ({ type: 'integer', default: random.below(9) });
  return {
    ...Object.fromEntries(Object.entries(general).filter(([file]) => !/^(skill|agent|workflow)s\//.test(file))),
    [CHAT]: {
      input: {
        type: 'object',
        required: ['n'],
        properties: { n: { type: 'integer' }, m: field(), trusted: { type: 'boolean', default: false } },
      },
      chat: {
        state: { type: 'object', properties: each(field) },
        remember: each(() => embed(`${random.pick(numbers)} + ${random.pick(numbers)}`)),
      },
      steps: [{ id: random.name('s'), say: `You have ${embed(random.pick(STATE_READS))}.` }, ...steps],
      result: { n: embed(generator.number(scope)) },
    },
  };
}

type Chat = { state: { properties: Record<string, JsonObject> }; remember: JsonObject };
const chatsOf = (files: CatalogFiles): Chat[] => [files[CHAT]?.chat as Chat];
const saysOf = (files: CatalogFiles): JsonObject[] => ((files[CHAT] as JsonObject).steps as JsonObject[]).slice(0, 1);

export const CHAT_CHANGES: ChangeGenerator = {
  catalog,
  mutations: {
    ...MUTATIONS,
    'remember something else': editOneOf(chatsOf, ({ remember }, random) => {
      remember[random.pick(FIELDS)] = embed(random.pick([...STATE_READS, 'input.m', 'result.n', '3']));
    }),
    'stop remembering a field': editOneOf(chatsOf, ({ remember }, random) => delete remember[random.pick(FIELDS)]),
    'give a field of the state another default': editOneOf(chatsOf, ({ state }, random) =>
      Object.assign(state.properties[random.pick(FIELDS)] as JsonObject, { default: 9 + random.below(5) }),
    ),
  },
  refactorings: {
    'rename the steps': rename(/\bs\d+\b/g),
    'reword what is said': editOneOf(saysOf, (step) => Object.assign(step, { say: `So far: ${step.say}` })),
    'add a field to the state': editOneOf(chatsOf, ({ state, remember }) => {
      state.properties.unread = { type: 'string', default: '' };
      remember.unread = embed('input.message');
    }),
  },
};
