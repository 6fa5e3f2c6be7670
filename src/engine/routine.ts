import type { Json, Value } from '../expr/value.ts';
import type { Definition, Routine } from '../plan/definition.ts';
import type { Block } from '../plan/step.ts';
import { runBlock } from './block.ts';
import type { BlockContext } from './context.ts';
import { Returned } from './exits.ts';
import { Frame } from './frame.ts';
import type { Machine } from './machine.ts';
import type { Task } from './scheduler.ts';

export function rootFrame({ vars, run }: Machine, input: Json): Frame {
  return new Frame({ input, vars, run });
}

export function checkInput(machine: Machine, { kind, name, input }: Definition, value: Value): Json {
  return machine.conform(input, value, 'invalid_input', () => `Invalid input for ${kind} ${name}`);
}

export function checkOutput(machine: Machine, { kind, name, output }: Definition, value: Value): Json {
  return machine.conform(output, value, 'invalid_output', () => `Invalid output from ${kind} ${name}`);
}

/** Runs a workflow, a skill or an agent on input that is already checked. */
export function runRoutine(context: BlockContext, routine: Routine, input: Json): Task<Json> {
  const definition = { kind: routine.kind, name: routine.name };
  const caller = routine.kind === 'workflow' ? { ...context.caller, workflow: routine.name } : context.caller;
  const frame = rootFrame(context.machine, input);
  return runToResult({ ...context, definition, caller, frame }, routine, routine.body);
}

/** Runs the steps that give a definition its result, which a `return` among them gives early. */
export function* runToResult(context: BlockContext, definition: Definition, block: Block): Task<Json> {
  let result: Value;
  try {
    result = yield* runBlock(context, block);
  } catch (thrown) {
    if (!(thrown instanceof Returned)) throw thrown;
    result = thrown.value;
  }
  return checkOutput(context.machine, definition, result);
}
