import { type AgentAction, callableStepsOf, fixedArgumentNames, judgeOf } from '../plan/agent.ts';
import { reachable } from '../plan/collections.ts';
import {
  type ActionOf,
  type Block,
  SKILL_ATTEMPT_ID,
  SKILL_ENSURES_ID,
  SKILL_STEPS_ID,
  type Step,
} from '../plan/step.ts';
import { bindTaints, type ExitTaints, type TaintContext, taintInContext, taintOfErrorObject } from './context.ts';
import { taintOfSchemaError, withOutputMarks, withSchemaMarks } from './schema-marks.ts';
import { type StepTaintSummary, substituteInput, suppliedByCaller } from './summary.ts';
import {
  CLEAN,
  computedFrom,
  joinTaints,
  makeTaint,
  type Taint,
  taintAtKey,
  withParts,
  withProvenance,
} from './taint.ts';

const succeedsWith = (value: Taint): ExitTaints => ({ value, error: CLEAN });
const joinErrors = (exits: ExitTaints[]): Taint => joinTaints(...exits.map(({ error }) => error));
const joinExits = (exits: ExitTaints[]): ExitTaints => ({
  value: joinTaints(...exits.map(({ value }) => value)),
  error: joinErrors(exits),
});

/** Follows data through a step's action, and fills in what it learns of the step. */
export function analyzeAction(flow: TaintContext, own: StepTaintSummary): ExitTaints {
  const { action } = own.step;
  switch (action.kind) {
    case 'call':
      return analyzeCall(flow, action, own);
    case 'agent':
      return analyzeAgent(flow, action, own);
    case 'value':
      return succeedsWith(taintInContext(flow, action.value, 'value'));
    case 'return':
      own.result = taintInContext(flow, action.value, 'result');
      flow.returned.push(own.result);
      return succeedsWith(CLEAN);
    case 'steps':
      return analyzeGroup(flow, action, own);
    case 'parallel': {
      const exits = inDependencyOrder(action.steps).map((step) => ({ id: step.id, ...flow.follow(flow, step) }));
      return {
        value: makeTaint(
          [],
          exits.map(({ id, value }) => [id, value]),
        ),
        error: joinErrors(exits),
      };
    }
    case 'switch':
    case 'split':
      return joinExits(action.steps.map((step) => flow.follow(flow, step)));
    case 'states':
      return analyzeStates(flow, action);
    case 'approval':
      own.message = computedFrom(own.message, taintInContext(flow, action.message, 'message'));
      return succeedsWith(makeTaint([], [['data', withSchemaMarks(CLEAN, action.form)]]));
    case 'wait':
      own.error = joinTaints(
        ...action.events.map(({ event, schema }) => taintOfSchemaError(flow.sentAs(event), schema)),
      );
      own.key = computedFrom(...action.events.map(({ key }) => taintInContext(flow, key, 'key')));
      return succeedsWith(
        makeTaint(
          [],
          [
            [
              'data',
              joinTaints(...action.events.map(({ event, schema }) => withSchemaMarks(flow.sentAs(event), schema))),
            ],
          ],
        ),
      );
    case 'check':
      own.error = own.message;
      return { value: CLEAN, error: own.message };
    case 'sleep':
      return succeedsWith(CLEAN);
  }
}

export function analyzeBlock(flow: TaintContext, block: Block): ExitTaints {
  const exits = block.steps.map((step) => flow.follow(flow, step));
  const value = block.result ? taintInContext(flow, block.result, 'result') : (exits.at(-1)?.value ?? CLEAN);
  return { value, error: joinErrors([...exits, ...(block.finally ?? []).map((step) => flow.follow(flow, step))]) };
}

/** The groups of a skill's card pass on what `return` gave, and name `result` and `error`. */
function analyzeGroup(flow: TaintContext, block: Block, own: StepTaintSummary): ExitTaints {
  const { id } = own.step;
  if (id === SKILL_ENSURES_ID)
    return analyzeBlock(bindTaints(flow, { result: flow.cells.read(SKILL_STEPS_ID) }), block);
  const exit = analyzeBlock(flow, id === SKILL_ATTEMPT_ID ? { ...block, finally: undefined } : block);
  if (id === SKILL_STEPS_ID) {
    const result = joinTaints(exit.value, ...flow.returned);
    own.error = taintOfSchemaError(result, flow.definition.output);
    return { value: withOutputMarks(result, flow.definition.output), error: joinTaints(exit.error, own.error) };
  }
  if (id !== SKILL_ATTEMPT_ID || !block.finally) return exit;
  const rollback = analyzeBlock(bindTaints(flow, { error: taintOfErrorObject(exit.error) }), { steps: block.finally });
  return { value: exit.value, error: joinErrors([exit, rollback]) };
}

function analyzeCall(flow: TaintContext, action: ActionOf<'call'>, own: StepTaintSummary): ExitTaints {
  const callee = flow.summaryOf(action.target);
  const written = taintInContext(flow, action.with, 'with');
  // What the author fixed replaces what a model proposes.
  const fixed = fixedArgumentNames({ ...own.step, action }).map((name): [string, Taint] => [
    name,
    taintAtKey(written, name),
  ]);
  const passed = flow.proposed ? withParts(flow.proposed, fixed) : written;
  const error = substituteInput(callee.error, passed);
  own.input = substituteInput(callee.input, passed);
  own.exposed = substituteInput(suppliedByCaller(callee.exposed), passed);
  own.error = substituteInput(callee.ownError, passed);
  if (action.target.kind !== 'tool') flow.innerErrors.push(substituteInput(callee.anyError, passed));
  return { value: substituteInput(callee.output, passed), error };
}

function analyzeStates(flow: TaintContext, { steps }: ActionOf<'states'>): ExitTaints {
  const exits = inVisitOrder(steps).map((state) => {
    const previous = makeTaint([], [['result', flow.cells.read(`before ${state.id}`)]]);
    const { value, error } = flow.follow(bindTaints(flow, { previous }), state);
    for (const { to } of state.next ?? []) flow.cells.add(`before ${to}`, value);
    return { value: state.next ? CLEAN : value, error };
  });
  return joinExits(exits);
}

/** From the start along the transitions, so that only a way back costs another pass. */
function inVisitOrder(states: Step[]): Step[] {
  const byId = new Map(states.map((state) => [state.id, state]));
  const reached = reachable(states.slice(0, 1), (state) => state.next?.map(({ to }) => byId.get(to) ?? state));
  return [...new Set([...reached, ...states])];
}

/** Each step after those that it waits for, so that one pass serves. */
function inDependencyOrder(steps: Step[]): Step[] {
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

/** Whatever a model has seen, it can say and can pass to anything that it may call. */
export function analyzeAgent(around: TaintContext, action: AgentAction, own: StepTaintSummary): ExitTaints {
  const { cells, definition } = around;
  const passed = taintInContext(around, action.with, 'value');
  const flow = action.with ? bindTaints(around, { input: withSchemaMarks(passed, action.input) }) : around;
  const told = [action.prompt, action.instructions, ...(action.constraints ?? [])].map((text) =>
    taintInContext(flow, text, 'prompt'),
  );
  cells.add(action, computedFrom(...told, action.prompt ? CLEAN : (flow.names.get('input') ?? CLEAN)));
  const seen = withProvenance(cells.read(action), { type: 'seen', definition, step: own.step });

  const exits = callableStepsOf(action).map((step) =>
    flow.follow({ ...flow, proposed: withProvenance(seen, { type: 'chosen', definition, step }) }, step),
  );
  const value = withOutputMarks(seen, action.output);
  const judge = judgeOf(action);
  const feedback = judge ? flow.follow(bindTaints(flow, { result: value }), judge).error : CLEAN;
  cells.add(action, computedFrom(feedback, ...exits.flatMap((exit) => [exit.value, exit.error])));
  own.error = computedFrom(seen, withSchemaMarks(CLEAN, action.output), taintOfSchemaError(passed, action.input));
  return { value, error: own.error };
}
