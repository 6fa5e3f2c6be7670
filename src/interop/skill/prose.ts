// A card in words: first what must hold, then what to do.
import { showExpr } from '../../expr/show.ts';
import { stepDetails } from '../../graph/details.ts';
import type { Skill } from '../../plan/definition.ts';
import type { Block, Step } from '../../plan/step.ts';
import { SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID } from '../../plan/step.ts';
import { stepsOfAction } from '../../plan/walk.ts';
import { showType, typeOfSchema } from '../../types/index.ts';

const GROUPS: Partial<Record<Step['action']['kind'], string>> = {
  steps: 'in order',
  parallel: 'in any order',
  switch: 'only the first that applies',
  split: 'one of these, by weight',
  states: 'as a state machine, from the first',
};

/** `requires` is how many of the body's steps come before the work, where no attempt sets that apart. */
export function proseOf(skill: Skill, requires: number): string {
  const { steps, finally: cleanup } = skill.body;
  const attempt = steps.find(({ id }) => id === SKILL_ATTEMPT_ID);
  const tried = attempt?.action as Block | undefined;
  const group = (id: string): Block | undefined =>
    tried?.steps.find((step) => step.id === id)?.action as Block | undefined;
  const work = group(SKILL_STEPS_ID) ?? { steps: steps.slice(requires), result: skill.body.result };
  const checklist = (list: Step[] = []): string[] => list.flatMap((step) => linesOf(step, '- [ ] '));
  const bullets = (list: Step[] = []): string[] => list.flatMap((step) => linesOf(step, '- '));
  const limits = (attempt ? stepDetails(attempt) : []).map(({ key, text }) => `- ${key}: ${text}`);
  const result = work.result && work.steps.length > 0 ? [`- [ ] Give ${code(showExpr(work.result))}`] : [];
  const contract = (['input', 'output'] as const).flatMap((side) => {
    const schema = skill[side];
    return schema === undefined ? [] : [`- ${side}: ${code(showType(typeOfSchema(schema)))}`];
  });

  const constraints = [
    ...section('### Use it when', wordsOf(skill.when)),
    ...section('### Limitations', wordsOf(skill.limitations)),
    ...section('### Contract', [...contract, ...limits]),
    ...section('### Start only if these pass', bullets(steps.slice(0, attempt ? -1 : requires))),
    ...section('### Accept the result only if these pass', bullets(group(SKILL_ENSURES_ID)?.steps)),
  ];
  const toDo = [
    ...section('', [...checklist(work.steps), ...result]),
    ...section('### If it fails, roll back', checklist(tried?.finally)),
    ...section('### However it ends', checklist(cleanup)),
  ];
  const headed = (title: string, sections: string[]): string[] => (sections.length > 0 ? [title, ...sections] : []);
  return `${[`# ${skill.name}`, ...headed('## Constraints', constraints), ...headed('## Checklist', toDo)].join('\n\n')}\n\n`;
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [title, lines.join('\n')].filter(Boolean) : [];
}

function wordsOf(text = ''): string[] {
  return text.split('\n').flatMap((line) => (line.trim() ? [`- ${line.trim().replace(/^[-*] /, '')}`] : []));
}

function linesOf(step: Step, marker: string, indent = ''): string[] {
  const { action, fallback, undo, next = [], weight, after = [] } = step;
  const facts = [
    GROUPS[action.kind],
    ...stepDetails(step).map(({ key, text }) => `${key} ${code(text)}`),
    action.kind === 'call' && action.with && `with ${code(showExpr(action.with))}`,
    action.kind === 'steps' && action.result && `giving ${code(showExpr(action.result))}`,
    weight !== undefined && `weight ${weight}`,
    after.length > 0 && `after ${after.join(', ')}`,
    ...next.map((move) => `then ${move.to}${move.if ? ` if ${code(showExpr(move.if))}` : ''}`),
  ];
  const inner = [...stepsOfAction(action), ...(fallback ? [fallback.step] : []), ...(undo ? [undo] : [])];
  const line = `${indent}${marker}**${step.id}**: ${facts.filter(Boolean).join('; ')}`;
  return [line, ...inner.flatMap((one) => linesOf(one, marker, `${indent}  `))];
}

/** A code span that nothing in the text can end. */
function code(text: string): string {
  const fence = '`'.repeat(Math.max(0, ...Array.from(text.matchAll(/`+/g), ([run]) => run.length)) + 1);
  const line = text.replace(/\s*\n\s*/g, ' ');
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}
