// Checks that each key of a step is used where it has an effect. For example, `weight` means something only in a
// `split`.
import type { RawStep, StepKind } from '../../plan/format/step.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';
import type { Lowering } from './lowering.ts';

/** Where a step is written, which decides the keys that it may have. */
export interface StepPlacement {
  /** The key that the step is listed under. */
  under:
    | 'steps'
    | 'finally'
    | 'parallel'
    | 'switch'
    | 'split'
    | 'states'
    | 'fallback'
    | 'undo'
    | 'requires'
    | 'ensures'
    | 'rollback'
    | 'scores';
  /** Set where `return` is not allowed. It completes the sentence "`return` is not allowed …". */
  noReturn?: string;
  /** The ids used so far in the file. */
  ids: Map<string, Place>;
}

/** Every kind of step, and whether its value is a list of steps. */
export const HOLDS_STEPS: Record<StepKind, boolean> = {
  tool: false,
  skill: false,
  workflow: false,
  agent: false,
  value: false,
  steps: true,
  parallel: true,
  switch: true,
  split: true,
  states: true,
  approval: false,
  wait: false,
  say: false,
  sleep: false,
  check: false,
  return: false,
};

export const STEP_KINDS = Object.keys(HOLDS_STEPS) as StepKind[];

/** Keys that have an effect only if the step also has one of the listed keys. */
export const REQUIRED_SIBLING_KEYS: Partial<Record<keyof RawStep, (keyof RawStep)[]>> = {
  with: ['tool', 'skill', 'workflow', 'agent'],
  result: ['steps'],
  finally: ['steps'],
  by: ['split'],
  max: ['states'],
  code: ['check'],
  as: ['for_each'],
  concurrency: ['for_each'],
};

/** Keys that have an effect only on a step that is directly under the given key. */
export const REQUIRED_PARENT_KEY: Partial<Record<keyof RawStep, StepPlacement['under']>> = {
  after: 'parallel',
  weight: 'split',
  next: 'states',
  errors: 'fallback',
};

const HINTS: Partial<Record<keyof RawStep, string>> = {
  max: 'For rounds, write `repeat: { max: … }`.',
  errors: 'To choose what is retried, write `retry: { errors: […] }`.',
  after: 'Other steps run in the order written.',
  finally: 'Put the step in a group, `steps:`, and give the group the `finally`.',
};

/** Reports the keys of a step that would have no effect where they are. */
export function checkPlacement(
  raw: RawStep,
  place: Place,
  placement: StepPlacement,
  isKindKnown: boolean,
  lowering: Lowering,
): void {
  const has = (key: keyof RawStep): boolean => raw[key] !== undefined || lowering.hasErrorAt(childPlace(place, key));
  for (const key of Object.keys(raw) as (keyof RawStep)[]) {
    const [beside, under] = [REQUIRED_SIBLING_KEYS[key], REQUIRED_PARENT_KEY[key]];
    const reject = (message: string, hint = HINTS[key]): void =>
      lowering.reportMisplaced(childPlace(place, key), message, hint);
    if (beside && isKindKnown && !beside.some(has)) {
      reject(`\`${key}\` has no effect without ${key === 'with' ? 'a call' : `\`${beside[0]}\``}.`);
    } else if (under && placement.under !== under) {
      reject(`\`${key}\` has an effect only on a step directly under \`${under}\`.`);
    } else if (key === 'id' && (placement.under === 'fallback' || placement.under === 'undo')) {
      reject(
        `The step under \`${placement.under}\` takes no \`id\`.`,
        `Tests and timelines know it as ID.${placement.under}.`,
      );
    } else if (key === 'return' && placement.noReturn) {
      reject(`\`return\` is not allowed ${placement.noReturn}.`, 'Use `value`, and decide in a later step.');
    } else if (key === 'undo' && raw.return !== undefined) {
      reject('`undo` has no effect on `return`, which does nothing that could be undone.');
    }
  }
}
