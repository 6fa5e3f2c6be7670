import { fixedArgumentNames } from '../plan/agent.ts';
import { reachable } from '../plan/collections.ts';
import type { ActionOf, Block, Step } from '../plan/step.ts';
import { SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID } from '../plan/step.ts';
import { followAgent } from './agent.ts';
import { fromCaller, given } from './argument.ts';
import { declared, marked } from './declared.ts';
import { type Exit, errorValue, type Flow, naming, taintAt } from './flow.ts';
import { misfitOf } from './misfit.ts';
import type { StepSummary } from './summary.ts';
import { CLEAN, computedFrom, join, partOf, type Taint, taintOf, withParts } from './taint.ts';

const giving = (value: Taint): Exit => ({ value, error: CLEAN });
const errorOf = (exits: Exit[]): Taint => join(...exits.map(({ error }) => error));
const anyOf = (exits: Exit[]): Exit => ({ value: join(...exits.map(({ value }) => value)), error: errorOf(exits) });

/** Follows data through a step's action, and fills in what it learns of the step. */
export function followAction(flow: Flow, own: StepSummary): Exit {
  const { action } = own.step;
  switch (action.kind) {
    case 'call':
      return followCall(flow, action, own);
    case 'agent':
      return followAgent(flow, action, own);
    case 'value':
      return giving(taintAt(flow, action.value, 'value'));
    case 'return':
      own.result = taintAt(flow, action.value, 'result');
      flow.returned.push(own.result);
      return giving(CLEAN);
    case 'steps':
      return followGroup(flow, action, own);
    case 'parallel': {
      const exits = inOrderOfNeed(action.steps).map((step) => ({ id: step.id, ...flow.follow(flow, step) }));
      return {
        value: taintOf(
          [],
          exits.map(({ id, value }) => [id, value]),
        ),
        error: errorOf(exits),
      };
    }
    case 'switch':
    case 'split':
      return anyOf(action.steps.map((step) => flow.follow(flow, step)));
    case 'states':
      return followStates(flow, action);
    case 'approval':
      own.message = computedFrom(own.message, taintAt(flow, action.message, 'message'));
      return giving(taintOf([], [['data', marked(CLEAN, action.form)]]));
    case 'wait':
      own.error = join(...action.events.map(({ event, schema }) => misfitOf(flow.sentAs(event), schema)));
      own.key = computedFrom(...action.events.map(({ key }) => taintAt(flow, key, 'key')));
      return giving(
        taintOf([], [['data', join(...action.events.map(({ event, schema }) => marked(flow.sentAs(event), schema)))]]),
      );
    case 'check':
      own.error = own.message;
      return { value: CLEAN, error: own.message };
    case 'sleep':
      return giving(CLEAN);
  }
}

export function followBlock(flow: Flow, block: Block): Exit {
  const exits = block.steps.map((step) => flow.follow(flow, step));
  const value = block.result ? taintAt(flow, block.result, 'result') : (exits.at(-1)?.value ?? CLEAN);
  return { value, error: errorOf([...exits, ...(block.finally ?? []).map((step) => flow.follow(flow, step))]) };
}

/** The groups of a skill's card pass on what `return` gave, and name `result` and `error`. */
function followGroup(flow: Flow, block: Block, own: StepSummary): Exit {
  const { id } = own.step;
  if (id === SKILL_ENSURES_ID) return followBlock(naming(flow, { result: flow.cells.read(SKILL_STEPS_ID) }), block);
  const exit = followBlock(flow, id === SKILL_ATTEMPT_ID ? { ...block, finally: undefined } : block);
  if (id === SKILL_STEPS_ID) {
    const result = join(exit.value, ...flow.returned);
    own.error = misfitOf(result, flow.definition.output);
    return { value: declared(result, flow.definition.output), error: join(exit.error, own.error) };
  }
  if (id !== SKILL_ATTEMPT_ID || !block.finally) return exit;
  const rollback = followBlock(naming(flow, { error: errorValue(exit.error) }), { steps: block.finally });
  return { value: exit.value, error: errorOf([exit, rollback]) };
}

function followCall(flow: Flow, action: ActionOf<'call'>, own: StepSummary): Exit {
  const callee = flow.summaryOf(action.target);
  const written = taintAt(flow, action.with, 'with');
  // What the author fixed replaces what a model proposes.
  const fixed = fixedArgumentNames({ ...own.step, action }).map((name): [string, Taint] => [
    name,
    partOf(written, name),
  ]);
  const passed = flow.proposed ? withParts(flow.proposed, fixed) : written;
  const error = given(callee.error, passed);
  own.input = given(callee.input, passed);
  own.exposed = given(fromCaller(callee.exposed), passed);
  own.error = given(callee.ownError, passed);
  if (action.target.kind !== 'tool') flow.innerErrors.push(given(callee.anyError, passed));
  return { value: given(callee.output, passed), error };
}

function followStates(flow: Flow, { steps }: ActionOf<'states'>): Exit {
  const exits = inOrderOfVisit(steps).map((state) => {
    const previous = taintOf([], [['result', flow.cells.read(`before ${state.id}`)]]);
    const { value, error } = flow.follow(naming(flow, { previous }), state);
    for (const { to } of state.next ?? []) flow.cells.add(`before ${to}`, value);
    return { value: state.next ? CLEAN : value, error };
  });
  return anyOf(exits);
}

/** From the start along the transitions, so that only a way back costs another pass. */
function inOrderOfVisit(states: Step[]): Step[] {
  const byId = new Map(states.map((state) => [state.id, state]));
  const reached = reachable(states.slice(0, 1), (state) => state.next?.map(({ to }) => byId.get(to) ?? state));
  return [...new Set([...reached, ...states])];
}

/** Each step after those that it waits for, so that one pass serves. */
function inOrderOfNeed(steps: Step[]): Step[] {
  const waiting = new Map(steps.map((step) => [step.id, step]));
  const ordered: Step[] = [];
  const stack: (string | Step)[] = steps.map(({ id }) => id).reverse();
  for (let next = stack.pop(); next !== undefined; next = stack.pop()) {
    if (typeof next !== 'string') ordered.push(next);
    else if (waiting.has(next)) {
      const step = waiting.get(next) as Step;
      waiting.delete(next);
      stack.push(step, ...(step.after ?? []));
    }
  }
  return ordered;
}
