// The facets of every step kind and modifier. A facet is a labelled text that `diff` compares, such as `retry.attempts:
// 3` (see `facets.ts`).
import { showDuration } from '../../plan/duration.ts';
import { type ActionOf, kindOfStep, type Step, type StepAction } from '../../plan/step.ts';
import {
  comparedElsewhere,
  exprText,
  type Facets,
  type FacetTable,
  facetsOf,
  optionFacets,
  retryFacets,
  schemaFacet,
  setText,
  valueFacets,
} from './facets.ts';

const ACTIONS: { [K in StepAction['kind']]: FacetTable<Omit<ActionOf<K>, 'kind'>> } = {
  call: {
    target: ({ kind, name }) => ({ [kind]: name }),
    with: (args) => (exprText(args) === '{}' ? {} : valueFacets('with', args)),
  },
  agent: {
    model: (model) => ({ model }),
    options: optionFacets,
    with: (args) => valueFacets('with', args),
    input: (input) => ({ 'agent.input': schemaFacet(input) }),
    instructions: (instructions) => ({ instructions: exprText(instructions) }),
    constraints: (constraints) => ({ constraints: constraints.map(exprText).join(', ') }),
    prompt: (prompt) => ({ prompt: exprText(prompt) }),
    steps: comparedElsewhere,
    judgeMax: (max) => ({ 'judge.max': String(max) }),
    output: (output) => ({ 'agent.output': schemaFacet(output) }),
    maxTurns: (max) => ({ max_turns: String(max) }),
    maxTokens: (max) => ({ max_tokens: String(max) }),
    maxCost: (max) => ({ max_cost: String(max) }),
    canGiveUp: (can) => ({ can_give_up: can ? 'true' : undefined }),
    handoffs: (ids) => ({ handoff: setText(ids) }),
    history: (history) => ({ history: String(history) }),
    speak: () => ({ speak: 'true' }),
    maxContext: (max) => ({ max_context: String(max) }),
    maxRepairs: (max) => ({ max_repairs: String(max) }),
  },
  value: { value: (value) => valueFacets('value', value) },
  steps: { steps: comparedElsewhere, finally: comparedElsewhere, result: (result) => valueFacets('result', result) },
  parallel: { steps: comparedElsewhere },
  switch: { steps: comparedElsewhere },
  split: { steps: comparedElsewhere, by: (by) => ({ by: exprText(by) }) },
  states: { steps: ([start]) => ({ start: start?.id }), max: (max) => ({ max: String(max) }) },
  approval: {
    message: (message) => ({ 'approval.message': exprText(message) }),
    approvers: (roles) => ({ 'approval.approvers': setText(roles) }),
    form: (form) => ({ 'approval.form': schemaFacet(form) }),
  },
  wait: {
    events: (events) =>
      Object.fromEntries(
        events.flatMap(({ event, key, schema }, index) => {
          const label = index === 0 ? 'wait' : `wait[${index}]`;
          return [
            [`${label}.event`, event],
            [`${label}.key`, exprText(key)],
            [`${label}.schema`, schemaFacet(schema)],
          ];
        }),
      ),
  },
  say: { text: (text) => ({ say: exprText(text) }) },
  sleep: { duration: (duration) => ({ sleep: showDuration(duration) }) },
  check: { condition: (condition) => ({ check: exprText(condition) }), code: (code) => ({ code }) },
  return: { value: (value) => valueFacets('return', value) },
};

const STEP: FacetTable<Step> = {
  id: comparedElsewhere,
  action: (action) => facetsOf<object>(action, ACTIONS[action.kind]),
  disabled: () => ({ enabled: 'false' }),
  if: (condition) => ({ if: exprText(condition) }),
  forEach: ({ items, as, concurrency }) => ({ for_each: exprText(items), as, concurrency: String(concurrency) }),
  lock: (lock) => ({ lock: exprText(lock) }),
  fallback: ({ errors }) => ({ 'fallback.errors': setText(errors) }),
  repeat: ({ max, until, from }) => ({
    'repeat.max': String(max),
    'repeat.until': exprText(until),
    ...valueFacets('repeat.from', from),
  }),
  retry: retryFacets,
  timeout: (timeout) => ({ timeout: showDuration(timeout) }),
  expect: (schema) => ({ expect: schemaFacet(schema) }),
  undo: comparedElsewhere,
  message: (message) => ({ message: exprText(message) }),
  after: (siblings) => ({ after: setText(siblings) }),
  weight: (weight) => ({ weight: String(weight) }),
  next: (transitions) => ({
    next: transitions.map(({ if: condition, to }) => (condition ? `${to} if ${exprText(condition)}` : to)).join('; '),
  }),
};

/** Returns a step's own facets, without those of the steps inside it. */
export function stepFacets(step: Step): Facets {
  return facetsOf(step, STEP);
}

/** Says what a step does, such as `tool send_email` or `approval`. */
export function describeAction(step: Step): string {
  return step.action.kind === 'call' ? `${kindOfStep(step)} ${step.action.target.name}` : kindOfStep(step);
}
