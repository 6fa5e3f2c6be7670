// Type-checks the steps that call something: a tool, a routine, or an agent's model.
import { visitExpr } from '../../../expr/tree.ts';
import type { JsonObject } from '../../../expr/value.ts';
import {
  type AgentAction,
  type CallableStep,
  callableStepsOf,
  fixedArgumentNames,
  isHandoff,
  judgeOf,
  promptsWithInput,
} from '../../../plan/agent.ts';
import type { Definition } from '../../../plan/definition.ts';
import { expressionsOf } from '../../../plan/expressions.ts';
import type { ActionOf } from '../../../plan/step.ts';
import { allSteps } from '../../../plan/walk.ts';
import { membersOf, objectOf, orAbsent, STRING, type Type, typeOfSchema, unionOf } from '../../../types/index.ts';
import { childPlace } from '../../diagnostics/diagnostic.ts';
import { checkAssignable } from '../assignability.ts';
import { bindLocals, type CheckContext, declaredType } from '../context.ts';
import { checkSettingName } from '../settings.ts';
import { checkAsText, checkValue } from '../step-expressions.ts';

const NO_ARGUMENTS = objectOf({});

/** Checks a call's arguments against the callee's input, and returns the callee's output type. */
export function checkCall(context: CheckContext, { target, with: args }: ActionOf<'call'>): Type {
  const { origins, plan, typing } = context;
  const supplied = args ? checkValue(context, args) : { type: NO_ARGUMENTS, at: origins.of(target) };
  const callee = plan.find(target);
  if (callee && !origins.isBroken(callee)) {
    const expected = args && ignoresInput(callee, context) ? NO_ARGUMENTS : typing.inputOf(target);
    const declared = callee.input === undefined ? undefined : childPlace(origins.of(callee), 'input');
    checkAssignable(context, supplied, expected, {
      role: 'argument',
      owner: `the ${callee.kind} \`${callee.name}\``,
      declared,
    });
  }
  return typing.outputOf(target);
}

const ignoresInputCache = new WeakMap<Definition, boolean>();

/** Whether a routine neither declares nor reads an input. Arguments passed to it would be silently lost. */
function ignoresInput(callee: Definition, { origins }: CheckContext): boolean {
  if (callee.kind === 'tool' || callee.input !== undefined) return false;
  let ignores = ignoresInputCache.get(callee);
  if (ignores !== undefined) return ignores;
  const steps = allSteps(callee);
  ignores = !steps.some(({ action }) => origins.isBroken(action) || promptsWithInput(action));
  for (const expr of [callee.body.result ?? [], ...steps.map(expressionsOf)].flat()) {
    visitExpr(expr, (node) => {
      if (origins.isPlaceholder(node) || (node.t === 'name' && node.name === 'input')) ignores = false;
    });
  }
  ignoresInputCache.set(callee, ignores);
  return ignores;
}

const TEXT = { type: 'string' };
const contentPart = (key: string): JsonObject => ({ type: 'object', required: [key], properties: { [key]: TEXT } });
/** The type of `prompt`: a string, or a list of chat messages. */
const PROMPT = typeOfSchema(
  {
    type: ['string', 'array'],
    items: {
      type: 'object',
      required: ['role', 'content'],
      properties: {
        role: { enum: ['system', 'user', 'assistant'] },
        content: { type: ['string', 'array'], items: { anyOf: [contentPart('text'), contentPart('image')] } },
      },
    },
  },
  'passed',
);

/** Checks an agent's prompts, the calls that it may make and its judge. Returns the type of its answer. */
export function checkAgent(outer: CheckContext, action: AgentAction): Type {
  const context = withOwnInput(outer, action);
  checkSettingName(context, 'model', action.model, action);
  for (const text of [action.instructions, ...(action.constraints ?? [])]) checkAsText(context, text);
  if (action.prompt)
    checkAssignable(context, checkValue(context, action.prompt), PROMPT, { role: 'value', owner: '`prompt`' });
  for (const callable of callableStepsOf(action)) {
    checkFixedArguments(context, callable);
    if (isHandoff(action, callable)) checkHandoff(context, action, callable);
  }
  const result = action.output === undefined ? STRING : declaredType(action.output, 'read', context.origins);
  const judge = judgeOf(action);
  if (judge) context.checkStep(bindLocals(context, 'judge', { result }), judge);
  return result;
}

/** Checks that the answer of the agent that takes over can be this agent's answer. */
function checkHandoff(context: CheckContext, action: AgentAction, { action: { target } }: CallableStep): void {
  const { origins, typing } = context;
  const hasOutput = action.output !== undefined;
  const note = `With \`handoff\`, the answer of \`${target.name}\` is this agent's answer${hasOutput ? '' : ', which is text without an `output`'}.`;
  const answer = { type: typing.outputOf(target), at: origins.of(target), note };
  checkAssignable(context, answer, hasOutput ? declaredType(action.output, 'passed', origins) : STRING, {
    role: 'result',
    owner: 'this agent',
    declared: hasOutput ? childPlace(origins.of(action), 'output') : undefined,
  });
}

/** Binds `input` to the agent's `with`, if it has one. */
function withOwnInput(context: CheckContext, action: AgentAction): CheckContext {
  if (!action.with) return context;
  const { origins } = context;
  const supplied = checkValue(context, action.with);
  if (action.input === undefined) return bindLocals(context, 'agent', { input: supplied.type });
  const declared = childPlace(origins.of(action), 'input');
  checkAssignable(context, supplied, declaredType(action.input, 'passed', origins), {
    role: 'argument',
    owner: 'the agent',
    declared,
  });
  return bindLocals(context, 'agent', { input: declaredType(action.input, 'read', origins) });
}

/** Checks the arguments that the author fixed for an agent's call. The model's arguments are checked at run time. */
function checkFixedArguments(context: CheckContext, callable: CallableStep): void {
  const { target, with: args } = callable.action;
  if (!args) return;
  const { origins, plan, typing } = context;
  const supplied = checkValue(context, args);
  const callee = plan.find(target);
  if (!callee || origins.isBroken(callee)) return;
  const fixed = fixedArgumentNames(callable);
  const expected = membersOf(typing.inputOf(target)).map((member): Type => {
    if (member.kind !== 'object') return member;
    const fields = [...member.fields].map(([name, type]): [string, Type] => [
      name,
      fixed.includes(name) ? type : orAbsent(type),
    ]);
    // Keywords such as `oneOf` apply to the complete arguments, which are known only at run time.
    return { ...member, origin: undefined, fields: new Map(fields) };
  });
  const declared = callee.input === undefined ? undefined : childPlace(origins.of(callee), 'input');
  const owner = `the ${callee.kind} \`${callee.name}\``;
  checkAssignable(context, supplied, unionOf(expected), { role: 'argument', owner, declared });
}
