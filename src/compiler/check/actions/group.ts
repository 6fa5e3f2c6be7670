import type { Block } from '../../../plan/step.ts';
import { SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID } from '../../../plan/step.ts';
import { absentAsNull, ERROR, type Type, unionOf } from '../../../types/index.ts';
import { bindLocals, type CheckContext, type CheckResult } from '../context.ts';
import { checkLastStep, checkResult } from '../result.ts';
import { ERROR_OBJECT } from '../root-names.ts';
import { declaredType } from '../typing.ts';
import { checkBlock } from './block.ts';

/** Checks a group. Those that a skill's card is lowered to each do a little more. */
export function checkGroup(context: CheckContext, block: Block): CheckResult {
  switch (context.spot.node.step.id) {
    case SKILL_STEPS_ID:
      return checkWork(context, block);
    case SKILL_ENSURES_ID:
      return checkBlock(
        bindLocals(context, 'ensures', { result: context.unit.outline.byId.get(SKILL_STEPS_ID)?.result ?? ERROR }),
        block,
      );
    case SKILL_ATTEMPT_ID:
      return checkBlock(context, block, bindLocals(context, 'rollback', { error: ERROR_OBJECT }));
    default:
      return checkBlock(context, block);
  }
}

/** Checks the steps that give a definition its result, and gives the type of all that they can end with. */
export function checkBody(context: CheckContext, block: Block): { type: Type; after: CheckResult['after'] } {
  const { definition, outline, returns } = context.unit;
  const { type, after, result } = checkBlock(context, block);
  const last = block.steps.at(-1);
  const isChecked = definition.kind === 'agent' || last?.id === SKILL_ATTEMPT_ID;
  if (result) checkResult(context, result);
  else if (after && last && !isChecked) checkLastStep(context, outline.of(last), type);
  return { type: absentAsNull(unionOf([...returns.values(), type])), after };
}

function checkWork(context: CheckContext, block: Block): CheckResult {
  const { definition, returns } = context.unit;
  const { type, after } = checkBody(context, block);
  const isAbstract = definition.kind === 'skill' && definition.abstract;
  const declared = definition.output !== undefined && declaredType(definition.output, 'read', context.origins);
  return { type: declared || (isAbstract ? ERROR : type), after: returns.size > 0 ? context : after };
}
