import type { Tool } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';
import { SYMBOLIC_INPUT } from './argument.ts';
import { withOutputMarks, withSchemaMarks } from './declared.ts';
import { CLEAN, computedFrom, type Taint, withProvenance } from './taint.ts';

/** What is sensitive in a definition, in terms of what its caller passes. `given` applies it to one caller. */
export interface TaintSummary {
  input: Taint;
  output: Taint;
  /** The message and the data of the failures that leave it. */
  error: Taint;
  /** Of those, the ones that begin at no step inside it. */
  ownError: Taint;
  /** The same for every failure inside it, caught or not. */
  anyError: Taint;
  /** What reaches a public tool. Each trail ends at one. */
  exposed: Taint;
  steps: ReadonlyMap<string, StepTaintSummary>;
}

/** For one attempt of a step. */
export interface StepTaints {
  /** A call's arguments. */
  input: Taint;
  result: Taint;
  /** Of a failure that begins at this step, and of what its tool prints or its model says. */
  error: Taint;
  message: Taint;
  /** The keys of the events that it waits for. */
  key: Taint;
  lock: Taint;
  /** What a model said as it chose this call, or a call around it. */
  rationale: Taint;
}

export interface StepTaintSummary extends StepTaints {
  step: Step;
  /** What this call lets reach a public tool. */
  exposed: Taint;
}

/** For a call of what does not exist, or of a cycle. Both are reported elsewhere. */
export const EMPTY_SUMMARY: TaintSummary = {
  input: CLEAN,
  output: CLEAN,
  error: CLEAN,
  ownError: CLEAN,
  anyError: CLEAN,
  exposed: CLEAN,
  steps: new Map(),
};

/** Nobody can see into a tool, so all that comes out may be made of all that went in. */
export function summarizeTool(definition: Tool): TaintSummary {
  const input = withSchemaMarks(SYMBOLIC_INPUT, definition.input);
  const seen = computedFrom(input);
  const output = withOutputMarks(withProvenance(seen, { type: 'through', definition }), definition.output);
  const error = withProvenance(computedFrom(seen, withSchemaMarks(CLEAN, definition.output)), {
    type: 'failure',
    definition,
  });
  const exposed = definition.audience === 'public' ? withProvenance(seen, { type: 'exposed', definition }) : CLEAN;
  return { ...EMPTY_SUMMARY, input, output, error, ownError: error, anyError: error, exposed };
}
