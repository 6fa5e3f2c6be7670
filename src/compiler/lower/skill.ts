// Lowers a skill, together with the skills that it extends.
import type { Expr } from '../../expr/tree.ts';
import type { Skill } from '../../plan/definition.ts';
import { type Block, SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID, type Step } from '../../plan/step.ts';
import { childPlace } from '../diagnostics/diagnostic.ts';
import { type OpenFile, omitUndefined } from './lowering.ts';
import type { StepPlacement } from './placement.ts';
import { lowerRetry, lowerSteps } from './step.ts';

type SkillParts = Pick<Skill, 'when' | 'limitations' | 'instructions' | 'extends' | 'abstract' | 'body'>;
type StepsKey = 'requires' | 'steps' | 'ensures' | 'rollback' | 'finally';

/**
 * Returns the first file that has one of the keys, or else the skill's own file. The files are ordered from the skill
 * to its most distant base.
 */
export function nearestFileWith<Raw>(files: OpenFile<Raw>[], ...keys: (keyof Raw & string)[]): OpenFile<Raw> {
  const has = ({ raw, top, lowering }: OpenFile<Raw>): boolean =>
    keys.some((key) => raw[key] !== undefined || lowering.hasErrorAt(childPlace(top, key)));
  return files.find(has) ?? (files[0] as OpenFile<Raw>);
}

/** Expands a skill's `requires`, `steps`, `ensures`, `rollback` and `finally` into one block of ordinary steps. */
export function lowerSkill(files: OpenFile[]): SkillParts {
  const { raw, top, lowering } = files[0] as OpenFile;
  const text = (key: 'when' | 'limitations' | 'instructions'): string | undefined => {
    const from = nearestFileWith(files, key);
    const written = from.raw[key];
    return Array.isArray(written) ? written.join('\n') : from.lowering.text(written, childPlace(from.top, key));
  };
  const instructions = text('instructions');
  const ids: StepPlacement['ids'] = new Map();
  const stepsOf = (key: StepsKey, from = nearestFileWith(files, key)): Step[] => {
    const noReturn = key === 'steps' ? undefined : `in \`${key}\``;
    return lowerSteps(from.raw, from.top, { ids, under: key, noReturn }, from.lowering);
  };
  const inherited = (key: StepsKey): Step[] => files.toReversed().flatMap((file) => stepsOf(key, file));
  const [requires, steps, ensures] = [inherited('requires'), stepsOf('steps'), inherited('ensures')];
  const mainBlock = omitUndefined({ steps, result: resultOf(files, steps, instructions) });
  const isEmpty = steps.length === 0 && !mainBlock.result;
  const hasErrors = files.some((file) => file.lowering.hasUnknownSteps || file.lowering.hasErrorWithin(file.top));
  if (isEmpty && requires.length + ensures.length === 0 && !hasErrors) {
    lowering.report({ code: 'missing-key', at: top, message: 'A skill needs `steps` or `instructions`.' });
  }

  const attempt = attemptOf(files, mainBlock, ensures, stepsOf('rollback'));
  const cleanup = stepsOf('finally');
  const body = {
    steps: [...requires, ...(attempt ? [attempt] : steps)],
    result: attempt ? undefined : mainBlock.result,
    finally: cleanup.length > 0 ? cleanup : undefined,
  };
  const base = raw.extends === undefined ? undefined : { kind: 'skill' as const, name: raw.extends.normalize('NFC') };
  return {
    when: text('when'),
    limitations: text('limitations'),
    instructions,
    extends: base && lowering.origins.set(base, childPlace(top, 'extends')),
    abstract: isEmpty || undefined,
    body: lowering.origins.set(omitUndefined(body), top),
  };
}

/**
 * `result` comes from the same file as `steps`, because it reads those steps. A skill that has only `instructions`
 * returns them as its result.
 */
function resultOf(files: OpenFile[], steps: Step[], instructions: string | undefined): Expr | undefined {
  const { raw, top, lowering } = nearestFileWith(files, 'result', 'steps');
  const written = lowering.expression(raw.result, childPlace(top, 'result'));
  if (written || steps.length > 0 || instructions === undefined) return written;
  return lowering.origins.set({ t: 'literal', value: instructions }, childPlace(top, 'instructions'));
}

/**
 * Wraps a skill's steps in the group that carries its `retry`, `timeout`, `ensures` and `rollback`. It returns
 * undefined if the skill has none of these.
 */
function attemptOf(files: OpenFile[], mainBlock: Block, ensures: Step[], rollback: Step[]): Step | undefined {
  const [retryFile, timeoutFile] = [nearestFileWith(files, 'retry'), nearestFileWith(files, 'timeout')];
  const retry = lowerRetry(retryFile.raw.retry, childPlace(retryFile.top, 'retry'), retryFile.lowering);
  const timeout = timeoutFile.lowering.duration(timeoutFile.raw.timeout, childPlace(timeoutFile.top, 'timeout'));
  if (!retry && timeout === undefined && ensures.length + rollback.length === 0) return undefined;

  const { top, lowering } = files[0] as OpenFile;
  const placed = <T extends object>(node: T): T => lowering.origins.set(omitUndefined(node), top);
  const group = (id: string, block: Block, modifiers: Partial<Step> = {}): Step =>
    placed({ id, action: placed({ kind: 'steps' as const, ...block }), ...modifiers });
  const ensured = ensures.length > 0 && {
    steps: [group(SKILL_ENSURES_ID, { steps: ensures })],
    result: placed<Expr>({ t: 'step', id: SKILL_STEPS_ID }),
  };
  const block = {
    steps: [group(SKILL_STEPS_ID, mainBlock), ...(ensured ? ensured.steps : [])],
    result: ensured ? ensured.result : undefined,
    finally: rollback.length > 0 ? rollback : undefined,
  };
  return group(SKILL_ATTEMPT_ID, block, { retry, timeout });
}
