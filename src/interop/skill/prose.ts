// Describes a skill in Markdown for an agent to follow: first its constraints, then a checklist of its steps.
import { showExpr } from '../../expr/show.ts';
import { stepDetails } from '../../graph/details.ts';
import type { Skill } from '../../plan/definition.ts';
import type { ActionKind, Block, Modifier, Step } from '../../plan/step.ts';
import { SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID } from '../../plan/step.ts';
import { stepsOfAction } from '../../plan/walk.ts';
import { showType, typeOfSchema } from '../../types/index.ts';

/** How each kind of step runs the steps inside it. It is null for a kind that needs no such note. */
const CHILD_ORDER: Record<ActionKind, string | null> = {
  steps: 'in order',
  parallel: 'in any order',
  switch: 'only the first that applies',
  split: 'one of these, by weight',
  states: 'as a state machine, from the first',
  call: null,
  agent: null,
  value: null,
  approval: null,
  wait: null,
  say: null,
  sleep: null,
  check: null,
  return: null,
};

/** The text for each modifier that `stepDetails` leaves out. It is null if the modifier is shown in another way. */
const MODIFIER_TEXTS: Record<Modifier, ((step: Step) => string[]) | null> = {
  weight: ({ weight }) => (weight === undefined ? [] : [`weight ${weight}`]),
  after: ({ after = [] }) => (after.length > 0 ? [`after ${after.join(', ')}`] : []),
  next: ({ next = [] }) =>
    next.map(({ to, if: condition }) => `then ${to}${condition ? ` if ${code(showExpr(condition))}` : ''}`),
  // These are listed as nested steps.
  fallback: null,
  undo: null,
  // `stepDetails` shows these.
  disabled: null,
  if: null,
  forEach: null,
  lock: null,
  repeat: null,
  retry: null,
  timeout: null,
  expect: null,
  message: null,
};

/**
 * `requires` is the number of leading steps that are preconditions. It is needed when there is no `skill.attempt` group
 * to separate them from the main steps.
 */
export function proseOf(skill: Skill, requires: number): string {
  const { steps, finally: cleanup } = skill.body;
  const attempt = steps.find(({ id }) => id === SKILL_ATTEMPT_ID);
  const attemptBlock = attempt?.action as Block | undefined;
  const group = (id: string): Block | undefined =>
    attemptBlock?.steps.find((step) => step.id === id)?.action as Block | undefined;
  const main = group(SKILL_STEPS_ID) ?? { steps: steps.slice(requires), result: skill.body.result };
  const checklist = (list: Step[] = []): string[] => list.flatMap((step) => linesOf(step, '- [ ] '));
  const bullets = (list: Step[] = []): string[] => list.flatMap((step) => linesOf(step, '- '));
  const limits = (attempt ? stepDetails(attempt) : []).map(({ key, text }) => `- ${key}: ${text}`);
  const result = main.result && main.steps.length > 0 ? [`- [ ] Give ${code(showExpr(main.result))}`] : [];
  const contract = (['input', 'output'] as const).flatMap((side) => {
    const schema = skill[side];
    return schema === undefined ? [] : [`- ${side}: ${code(showType(typeOfSchema(schema)))}`];
  });

  const constraints = [
    ...section('### Use it when', textAsBullets(skill.when)),
    ...section('### Limitations', textAsBullets(skill.limitations)),
    ...section('### Contract', [...contract, ...limits]),
    ...section('### Start only if these pass', bullets(steps.slice(0, attempt ? -1 : requires))),
    ...section('### Accept the result only if these pass', bullets(group(SKILL_ENSURES_ID)?.steps)),
  ];
  const toDo = [
    ...section('', [...checklist(main.steps), ...result]),
    ...section('### If it fails, roll back', checklist(attemptBlock?.finally)),
    ...section('### However it ends', checklist(cleanup)),
  ];
  const headed = (title: string, sections: string[]): string[] => (sections.length > 0 ? [title, ...sections] : []);
  return `${[`# ${skill.name}`, ...headed('## Constraints', constraints), ...headed('## Checklist', toDo)].join('\n\n')}\n\n`;
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [title, lines.join('\n')].filter(Boolean) : [];
}

function textAsBullets(text = ''): string[] {
  return text.split('\n').flatMap((line) => (line.trim() ? [`- ${line.trim().replace(/^[-*] /, '')}`] : []));
}

function linesOf(step: Step, marker: string, indent = ''): string[] {
  const { action, fallback, undo } = step;
  const facts = [
    CHILD_ORDER[action.kind],
    ...stepDetails(step).map(({ key, text }) => `${key} ${code(text)}`),
    action.kind === 'call' && action.with && `with ${code(showExpr(action.with))}`,
    action.kind === 'steps' && action.result && `giving ${code(showExpr(action.result))}`,
    ...Object.values(MODIFIER_TEXTS).flatMap((textsOf) => textsOf?.(step) ?? []),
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
