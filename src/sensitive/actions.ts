// The taint analysis of each kind of step: what its result and its errors may contain. `routine.ts` handles modifiers.
// A taint says which parts of a value are sensitive (see `taint.ts`).
import { assertNever } from '../expr/value.ts';
import {
  AGENT_STEP_ID,
  type AgentAction,
  callableStepsOf,
  fixedArgumentNames,
  isHandoff,
  judgeOf,
} from '../plan/agent.ts';
import { reachable } from '../plan/collections.ts';
import { chatOf } from '../plan/definition.ts';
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
import { type StepTaintSummary, SYMBOLIC_HANDOFF, substituteInput, suppliedByCaller } from './summary.ts';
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

/** Analyzes a step's action, and records what it finds in the step's summary. */
export function analyzeAction(context: TaintContext, summary: StepTaintSummary): ExitTaints {
  const { action } = summary.step;
  switch (action.kind) {
    case 'call':
      return analyzeCall(context, action, summary);
    case 'agent':
      return analyzeAgent(context, action, summary);
    case 'value':
      return succeedsWith(taintInContext(context, action.value, 'value'));
    case 'return':
      summary.result = taintInContext(context, action.value, 'result');
      context.returned.push(summary.result);
      return succeedsWith(CLEAN);
    case 'steps':
      return analyzeGroup(context, action, summary);
    case 'parallel': {
      const exits = inDependencyOrder(action.steps).map((step) => ({
        id: step.id,
        ...context.analyzeStep(context, step),
      }));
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
      return joinExits(action.steps.map((step) => context.analyzeStep(context, step)));
    case 'states':
      return analyzeStates(context, action);
    case 'approval':
      summary.message = computedFrom(summary.message, taintInContext(context, action.message, 'message'));
      return succeedsWith(makeTaint([], [['data', withSchemaMarks(CLEAN, action.form)]]));
    case 'wait':
      return analyzeWait(context, action, summary);
    case 'check':
      // A failed check uses the step's `message` as its error message.
      summary.error = summary.message;
      return { value: CLEAN, error: summary.message };
    case 'say':
      return analyzeSay(context, action, summary);
    case 'sleep':
      return succeedsWith(CLEAN);
    default:
      return assertNever(action);
  }
}

/** Analyzes the body of a routine or of a `steps` group. */
export function analyzeBlock(context: TaintContext, block: Block): ExitTaints {
  const exits = block.steps.map((step) => context.analyzeStep(context, step));
  const value = block.result ? taintInContext(context, block.result, 'result') : (exits.at(-1)?.value ?? CLEAN);
  return {
    value,
    error: joinErrors([...exits, ...(block.finally ?? []).map((step) => context.analyzeStep(context, step))]),
  };
}

/**
 * Analyzes a `steps` group. The compiler generates three special groups for a skill: one holds its steps and collects
 * what `return` gives, one runs `ensures` with `result` in scope, and one runs `rollback` with `error` in scope.
 */
function analyzeGroup(context: TaintContext, block: Block, summary: StepTaintSummary): ExitTaints {
  const { id } = summary.step;
  if (id === SKILL_ENSURES_ID)
    return analyzeBlock(bindTaints(context, { result: context.store.read(SKILL_STEPS_ID) }), block);
  const exit = analyzeBlock(context, id === SKILL_ATTEMPT_ID ? { ...block, finally: undefined } : block);
  if (id === SKILL_STEPS_ID) {
    const result = joinTaints(exit.value, ...context.returned);
    summary.error = taintOfSchemaError(result, context.definition.output);
    return { value: withOutputMarks(result, context.definition.output), error: joinTaints(exit.error, summary.error) };
  }
  if (id !== SKILL_ATTEMPT_ID || !block.finally) return exit;
  const rollback = analyzeBlock(bindTaints(context, { error: taintOfErrorObject(exit.error) }), {
    steps: block.finally,
  });
  return { value: exit.value, error: joinErrors([exit, rollback]) };
}

function analyzeCall(context: TaintContext, action: ActionOf<'call'>, summary: StepTaintSummary): ExitTaints {
  const callee = context.summaryOf(action.target);
  const writtenArgs = taintInContext(context, action.with, 'with');
  // An argument that the author fixed overrides the one that a model supplies.
  const fixed = fixedArgumentNames({ ...summary.step, action }).map((name): [string, Taint] => [
    name,
    taintAtKey(writtenArgs, name),
  ]);
  const args = context.modelArguments ? withParts(context.modelArguments, fixed) : writtenArgs;
  const specialize = (taint: Taint): Taint => substituteInput(taint, args, summary);
  summary.handedOver = context.handedOver;
  if (action.target.kind !== 'tool') {
    summary.history = withProvenance(context.history, {
      type: 'history',
      definition: context.definition,
      step: summary.step,
    });
    summary.spoken = [specialize(suppliedByCaller(callee.spoken))];
    context.addedToHistory.push(specialize(callee.addedToHistory));
    context.innerErrors.push(specialize(callee.anyError));
  }
  summary.input = specialize(callee.input);
  summary.exposed = specialize(suppliedByCaller(callee.exposed));
  summary.error = specialize(callee.ownError);
  return { value: specialize(callee.output), error: specialize(callee.error) };
}

function analyzeSay(context: TaintContext, { text }: ActionOf<'say'>, summary: StepTaintSummary): ExitTaints {
  const parts = text.t === 'template' ? text.parts.filter((part) => typeof part !== 'string') : [text];
  summary.spoken = parts.map((part) => computedFrom(taintInContext(context, part, 'say')));
  summary.said = joinTaints(...summary.spoken);
  context.addedToHistory.push(summary.said);
  return succeedsWith(summary.said);
}

function analyzeWait(context: TaintContext, { events }: ActionOf<'wait'>, summary: StepTaintSummary): ExitTaints {
  summary.error = joinTaints(
    ...events.map(({ event, schema }) => taintOfSchemaError(context.eventData(event), schema)),
  );
  summary.key = computedFrom(...events.map(({ key }) => taintInContext(context, key, 'key')));
  const data = joinTaints(...events.map(({ event, schema }) => withSchemaMarks(context.eventData(event), schema)));
  return succeedsWith(makeTaint([], [['data', data]]));
}

function analyzeStates(context: TaintContext, { steps }: ActionOf<'states'>): ExitTaints {
  // The store's entry `before ID` holds the results of all the states that can lead to state ID.
  const exits = inVisitOrder(steps).map((state) => {
    const previous = makeTaint([], [['result', context.store.read(`before ${state.id}`)]]);
    const { value, error } = context.analyzeStep(bindTaints(context, { previous }), state);
    for (const { to } of state.next ?? []) context.store.add(`before ${to}`, value);
    return { value: state.next ? CLEAN : value, error };
  });
  return joinExits(exits);
}

/** Orders states along the transitions from the first one, so that only a cycle costs another pass. */
function inVisitOrder(states: Step[]): Step[] {
  const byId = new Map(states.map((state) => [state.id, state]));
  const reached = reachable(states.slice(0, 1), (state) => state.next?.map(({ to }) => byId.get(to) ?? state));
  return [...new Set([...reached, ...states])];
}

/** Puts each parallel step after the steps that it waits for, so that one pass is enough. */
function inDependencyOrder(steps: Step[]): Step[] {
  const unvisited = new Map(steps.map((step) => [step.id, step]));
  const ordered: Step[] = [];
  const stack: (string | Step)[] = steps.map(({ id }) => id).reverse();
  for (let next = stack.pop(); next !== undefined; next = stack.pop()) {
    if (typeof next !== 'string') ordered.push(next);
    else if (unvisited.has(next)) {
      const step = unvisited.get(next) as Step;
      unvisited.delete(next);
      stack.push(step, ...(step.after ?? []));
    }
  }
  return ordered;
}

/** Analyzes an agent. A model can repeat anything that it has seen, in its answer or in any call that it makes. */
function analyzeAgent(outer: TaintContext, action: AgentAction, summary: StepTaintSummary): ExitTaints {
  const { store, definition } = outer;
  const args = taintInContext(outer, action.with, 'value');
  const context = action.with ? bindTaints(outer, { input: withSchemaMarks(args, action.input) }) : outer;
  const prompts = [action.prompt, action.instructions, ...(action.constraints ?? [])].map((text) =>
    taintInContext(context, text, 'prompt'),
  );
  const input = context.names.get('input') ?? CLEAN;
  const promptsWithMessage = action.history && !action.with && chatOf(definition);
  const defaultPrompt = promptsWithMessage ? taintAtKey(input, 'message') : input;
  store.add(
    action,
    computedFrom(...prompts, action.prompt ? CLEAN : defaultPrompt, action.history ? context.history : CLEAN),
  );
  if (definition.kind === 'agent' && summary.step.id === AGENT_STEP_ID) store.add(action, SYMBOLIC_HANDOFF);
  const seenByModel = withProvenance(store.read(action), { type: 'seen', definition, step: summary.step });

  const callables = callableStepsOf(action);
  const exits = callables.map((step) => {
    const modelArguments = withProvenance(seenByModel, { type: 'chosen', definition, step });
    const handedOver = isHandoff(action, step)
      ? withProvenance(seenByModel, { type: 'handoff', definition, step })
      : undefined;
    return context.analyzeStep({ ...context, modelArguments, handedOver }, step);
  });
  const value = withOutputMarks(seenByModel, action.output);
  const judge = judgeOf(action);
  const feedback = judge ? context.analyzeStep(bindTaints(context, { result: value }), judge).error : CLEAN;
  store.add(action, computedFrom(feedback, ...exits.flatMap((exit) => [exit.value, exit.error])));
  summary.error = computedFrom(
    seenByModel,
    withSchemaMarks(CLEAN, action.output),
    taintOfSchemaError(args, action.input),
  );
  // An agent without `speak` of its own speaks when one that has it hands over to it.
  const handedBack = exits.filter((_, index) => isHandoff(action, callables[index] as Step));
  summary.said = computedFrom(value, ...handedBack.map((exit) => exit.value));
  if (action.speak) summary.spoken = [summary.said];
  // The history keeps the calls of an agent that reads it, with their arguments and results.
  context.addedToHistory.push(...summary.spoken, action.history && exits.length > 0 ? seenByModel : CLEAN);
  return { value, error: summary.error };
}
