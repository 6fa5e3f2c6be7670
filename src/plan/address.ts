// Finds steps by address. An address is a step's id, prefixed by the calls that lead to it, such as `current/rate`.
// Tests can also address two things that are not steps of the plan: a policy's approval and an agent's model.
import { AGENT_STEP_ID, type AgentAction } from './agent.ts';
import type { Definition } from './definition.ts';
import type { Plan } from './plan.ts';
import type { Ref } from './reference.ts';
import type { Step } from './step.ts';
import { allSteps, flattenSteps } from './walk.ts';

const indexes = new WeakMap<Definition, Map<string, Step>>();

/** A definition's steps by id. A tool that is run directly counts as one step with the tool's name. */
export function stepsById(definition: Definition): Map<string, Step> {
  let index = indexes.get(definition);
  if (!index) {
    const { kind, name } = definition;
    const steps: Step[] =
      'body' in definition ? allSteps(definition) : [{ id: name, action: { kind: 'call', target: { kind, name } } }];
    index = new Map(steps.map((step) => [step.id, step]));
    indexes.set(definition, index);
  }
  return index;
}

/** Appended to the id of a tool's step to address the approval that a policy requires for the call: `pay.approval`. */
export const APPROVAL_SUFFIX = '.approval';

/** The approval that a policy requires for a call, as a synthetic step that a test can mock. */
export function policyApprovalStep({ id }: Step): Step {
  return { id: id + APPROVAL_SUFFIX, action: { kind: 'approval' } };
}

/** An agent's model, as a synthetic step. A test gives it one mock for each turn. */
export interface ModelStep extends Step {
  action: AgentAction;
  agent: Step;
}

export function modelStepOf({ kind }: Ref, agent: Step): ModelStep {
  const action = agent.action as AgentAction;
  const prefix = kind === 'agent' && agent.id === AGENT_STEP_ID ? '' : `${agent.id}/`;
  const isTaken = flattenSteps(action.steps).some(({ id }) => id === `${prefix}model`);
  return { id: prefix + (isTaken ? 'agent.model' : 'model'), action, agent };
}

export function isModelStep(step: Step): step is ModelStep {
  return 'agent' in step;
}

/** Whether a step's result comes from a tool, a person or an event, and not from the catalog's own steps or a model. */
export function isOutsideStep(step: Step | undefined): boolean {
  const action = step?.action;
  return action?.kind === 'call'
    ? action.target.kind === 'tool'
    : action?.kind === 'approval' || action?.kind === 'wait';
}

export function modelStepsOf(definition: Definition): ModelStep[] {
  const agents = [...stepsById(definition).values()].filter(({ action }) => action.kind === 'agent');
  return agents.map((agent) => modelStepOf(definition, agent));
}

/** The step with this id, including the synthetic steps for policy approvals and models. */
export function stepNamed(definition: Definition, id: string): Step | undefined {
  const steps = stepsById(definition);
  const call = id.endsWith(APPROVAL_SUFFIX) ? steps.get(id.slice(0, -APPROVAL_SUFFIX.length)) : undefined;
  if (call?.action.kind === 'call' && call.action.target.kind === 'tool') return policyApprovalStep(call);
  return steps.get(id) ?? modelStepsOf(definition).find((model) => model.id === id);
}

/**
 * Splits an address into its first step id and the rest. The steps inside an inline agent have a `/` in their ids, such
 * as `triage/search`, so such an id takes two parts.
 */
export function splitAddress(definition: Definition, address: string): [id: string, rest: string | undefined] {
  const parts = address.split('/');
  const length = stepsById(definition).get(parts[0] as string)?.action.kind === 'agent' ? 2 : 1;
  return [parts.slice(0, length).join('/'), parts.length > length ? parts.slice(length).join('/') : undefined];
}

/** The definition that a step calls, if the step is a call. */
export function calleeOf(plan: Plan, { action }: Step): Definition | undefined {
  return action.kind === 'call' ? plan.find(action.target) : undefined;
}

/** The step at an address such as `invite.fallback` or `current/rate`. */
export function stepAt(plan: Plan, root: Definition, address: string): Step | undefined {
  const [id, rest] = splitAddress(root, address);
  const step = stepNamed(root, id);
  if (!step || rest === undefined) return step;
  const callee = calleeOf(plan, step);
  return callee && 'body' in callee ? stepAt(plan, callee, rest) : undefined;
}
