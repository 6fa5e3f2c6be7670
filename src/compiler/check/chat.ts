// Type-checks a chat's `remember` against its `state`.
import { chatOf } from '../../plan/definition.ts';
import { membersOf, unionOf } from '../../types/index.ts';
import { childPlace } from '../diagnostics/diagnostic.ts';
import { checkAssignable } from './assignability.ts';
import { atSlot, bindLocals, type CheckContext, type CheckResult, declaredType, withFacts } from './context.ts';
import { checkValue } from './step-expressions.ts';

/** `start` is the context before the routine's first step, and `body` is what the check of its steps gave. */
export function checkRemember(start: CheckContext, body: CheckResult): void {
  const { origins, routine } = start;
  const { definition, returns } = routine;
  const chat = chatOf(definition);
  if (!chat?.remember) return;
  // What the steps have proven by their end does not hold for a run that returned early.
  const end = returns.size === 0 && body.after ? withFacts(start, body.after) : start;
  const result = definition.output === undefined ? body.type : declaredType(definition.output, 'read', origins);
  const fields = checkValue(bindLocals(atSlot(end, 'remember'), 'remember', { result }), chat.remember);
  // Keywords such as `dependentRequired` apply to the whole state, which is known only at run time.
  const expected = membersOf(declaredType(chat.state, 'passed', origins)).map((member) =>
    member.kind === 'object' ? { ...member, origin: undefined } : member,
  );
  const declared = childPlace(origins.of(chat), 'state');
  checkAssignable(start, fields, unionOf(expected), { role: 'result', owner: "the chat's `state`", declared });
}
