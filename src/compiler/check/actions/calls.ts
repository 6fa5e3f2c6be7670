import { visitExpr } from '../../../expr/tree.ts';
import { promptsWithInput } from '../../../plan/agent.ts';
import type { Definition } from '../../../plan/definition.ts';
import { expressionsOf } from '../../../plan/expressions.ts';
import type { ActionOf } from '../../../plan/step.ts';
import { allSteps } from '../../../plan/walk.ts';
import { objectOf, type Type } from '../../../types/index.ts';
import { childPlace } from '../../diagnostics/finding.ts';
import { checkAssignable } from '../assignability.ts';
import type { CheckContext } from '../context.ts';
import { checkValue } from '../step-expressions.ts';

const NO_ARGUMENTS = objectOf({});

export function checkCall(context: CheckContext, { target, with: written }: ActionOf<'call'>): Type {
  const { origins, plan, typing } = context;
  const given = written ? checkValue(context, written) : { type: NO_ARGUMENTS, at: origins.of(target) };
  const callee = plan.find(target);
  if (callee && !origins.isBroken(callee)) {
    const expected = written && ignoresInput(callee, context) ? NO_ARGUMENTS : typing.inputOf(target);
    const declared = callee.input === undefined ? undefined : childPlace(origins.of(callee), 'input');
    checkAssignable(context, given, expected, {
      role: 'argument',
      owner: `the ${callee.kind} \`${callee.name}\``,
      declared,
    });
  }
  return typing.outputOf(target);
}

const ignoresInputCache = new WeakMap<Definition, boolean>();

/** Arguments that a workflow or skill neither declares nor reads would be lost without a word. */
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
