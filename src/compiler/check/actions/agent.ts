import type { JsonObject } from '../../../expr/value.ts';
import {
  type AgentAction,
  type CallableStep,
  callableStepsOf,
  fixedArgumentNames,
  judgeOf,
} from '../../../plan/agent.ts';
import { membersOf, orAbsent, STRING, type Type, typeOfSchema, unionOf } from '../../../types/index.ts';
import { childPlace } from '../../diagnostics/finding.ts';
import { bind, type Context } from '../context.ts';
import { checkAsText, checkValue } from '../expressions.ts';
import { checkFit } from '../fit.ts';
import { checkSettingName } from '../outside.ts';
import { declaredType } from '../typing.ts';

const TEXT = { type: 'string' };
const part = (key: string): JsonObject => ({ type: 'object', required: [key], properties: { [key]: TEXT } });
const PROMPT = typeOfSchema(
  {
    type: ['string', 'array'],
    items: {
      type: 'object',
      required: ['role', 'content'],
      properties: {
        role: { enum: ['system', 'user', 'assistant'] },
        content: { type: ['string', 'array'], items: { anyOf: [part('text'), part('image')] } },
      },
    },
  },
  'passed',
);

export function checkAgent(around: Context, action: AgentAction): Type {
  const context = withOwnInput(around, action);
  checkSettingName(context, 'model', action.model, action);
  for (const text of [action.instructions, ...(action.constraints ?? [])]) checkAsText(context, text);
  if (action.prompt)
    checkFit(context, checkValue(context, action.prompt), PROMPT, { role: 'value', owner: '`prompt`' });
  for (const offer of callableStepsOf(action)) checkOffer(context, offer);
  const result = action.output === undefined ? STRING : declaredType(action.output, 'read', context.origins);
  const judge = judgeOf(action);
  if (judge) context.checkStep(bind(context, 'judge', { result }), judge);
  return result;
}

function withOwnInput(context: Context, action: AgentAction): Context {
  if (!action.with) return context;
  const { origins } = context;
  const given = checkValue(context, action.with);
  if (action.input === undefined) return bind(context, 'agent', { input: given.type });
  const declared = childPlace(origins.of(action), 'input');
  checkFit(context, given, declaredType(action.input, 'passed', origins), {
    role: 'argument',
    owner: 'the agent',
    declared,
  });
  return bind(context, 'agent', { input: declaredType(action.input, 'read', origins) });
}

/** The fixed arguments must fit. The others are the model's to give, and are checked at run time. */
function checkOffer(context: Context, offer: CallableStep): void {
  const { target, with: written } = offer.action;
  if (!written) return;
  const { origins, plan, typing } = context;
  const given = checkValue(context, written);
  const callee = plan.find(target);
  if (!callee || origins.isBroken(callee)) return;
  const fixed = fixedArgumentNames(offer);
  const expected = membersOf(typing.inputOf(target)).map((member): Type => {
    if (member.kind !== 'object') return member;
    const fields = [...member.fields].map(([name, type]): [string, Type] => [
      name,
      fixed.includes(name) ? type : orAbsent(type),
    ]);
    // The schema's conditions are about the whole, which only a run has.
    return { ...member, origin: undefined, fields: new Map(fields) };
  });
  const declared = callee.input === undefined ? undefined : childPlace(origins.of(callee), 'input');
  const owner = `the ${callee.kind} \`${callee.name}\``;
  checkFit(context, given, unionOf(expected), { role: 'argument', owner, declared });
}
