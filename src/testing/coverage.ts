// Measures which steps, branches and policies a catalog's tests exercise.
import type { Compilation } from '../compiler/index.ts';
import type { RunEvent } from '../engine/run-event.ts';
import type { Expr } from '../expr/tree.ts';
import { assertNever } from '../expr/value.ts';
import type { Definition } from '../plan/definition.ts';
import type { Ref } from '../plan/reference.ts';
import type { Policy } from '../plan/settings.ts';
import {
  type Modifier,
  SKILL_ATTEMPT_ID,
  SKILL_ENSURES_ID,
  SKILL_STEPS_ID,
  type Step,
  type StepAction,
} from '../plan/step.ts';
import { innerSteps, stepsOfBlock } from '../plan/walk.ts';

export interface CoverageCount {
  covered: number;
  total: number;
}

export interface DefinitionCoverage {
  kind: Ref['kind'] | 'policy';
  name: string;
  file: string;
  steps: CoverageCount;
  branches: CoverageCount;
  /** What no test covered. `file` differs from the definition's if the step is inherited. A policy has no `step`. */
  missing: { step: string | null; branch: string | null; file: string; line: number }[];
}

export interface CoverageReport {
  steps: CoverageCount;
  branches: CoverageCount;
  definitions: DefinitionCoverage[];
}

/** Something to cover, and the key of the event that covers it. Without `branch`, it is the step itself. */
interface CoveragePoint {
  step: Step;
  event: string;
  branch?: string;
}

/** Accumulates, over all tests, which steps ran and which branches were taken. */
export class Coverage {
  readonly #seen = new Map<Step, Set<string>>();
  readonly #appliedPolicies = new Set<string | null>();

  add(events: RunEvent[]): void {
    for (const event of events) {
      const { step } = event.site;
      // A `ruled` event says that a policy decided on a call.
      if (event.type === 'ruled') this.#appliedPolicies.add(event.policy);
      this.#seen.set(step, (this.#seen.get(step) ?? new Set<string>()).add(eventKey(event)));
    }
  }

  report(definitions: Definition[], policies: Policy[], { origins, locations }: Compilation): CoverageReport {
    const locationOf = (node: Step | Policy): { file: string; line: number } => {
      const { file, line } = locations.of(origins.of(node)).location;
      return { file, line };
    };
    const isSeen = ({ step, event }: CoveragePoint): boolean => this.#seen.get(step)?.has(event) ?? false;
    const count = (points: CoveragePoint[]): CoverageCount => ({
      covered: points.filter(isSeen).length,
      total: points.length,
    });
    const covered = definitions.flatMap((definition): DefinitionCoverage[] => {
      if (!('body' in definition) || 'abstract' in definition) return [];
      const points = stepsOfBlock(definition.body).flatMap((step) => pointsOf(step));
      const missing = points
        // If a step never ran, only the step is listed and not each of its branches.
        .filter((point) => !isSeen(point) && (!point.branch || isSeen({ step: point.step, event: 'started' })))
        .map(({ step, branch = null }) => ({
          step: step.id,
          branch,
          ...locationOf(step),
        }));
      const steps = count(points.filter((point) => !point.branch));
      const branches = count(points.filter((point) => point.branch));
      return [
        { kind: definition.kind, name: definition.name, file: origins.of(definition).file, steps, branches, missing },
      ];
    });
    for (const policy of policies) {
      const isCovered = this.#appliedPolicies.has(policy.name);
      covered.push({
        kind: 'policy',
        name: policy.name,
        file: origins.of(policy).file,
        steps: count([]),
        branches: { covered: Number(isCovered), total: 1 },
        missing: isCovered ? [] : [{ step: null, branch: 'it decides a call', ...locationOf(policy) }],
      });
    }
    const sum = (key: 'steps' | 'branches'): CoverageCount => ({
      covered: covered.reduce((count, one) => count + one[key].covered, 0),
      total: covered.reduce((count, one) => count + one[key].total, 0),
    });
    return { steps: sum('steps'), branches: sum('branches'), definitions: covered };
  }
}

export function percentOf({ covered, total }: CoverageCount): number {
  return total === 0 ? 100 : (100 * covered) / total;
}

/**
 * Returns the key under which an event counts. A `chose` event says which arm of a `switch` or a `split` ran, and a
 * `moved` event which transition a state took.
 */
function eventKey(event: RunEvent): string {
  if (event.type === 'chose') return `chose ${event.arm ?? ''}`;
  return event.type === 'moved' ? `moved ${event.index}` : event.type;
}

const isDynamic = (condition: Expr | undefined): boolean => condition !== undefined && condition.t !== 'literal';

/** One way that a step can go: the key of the event that shows it, and its description in a report. */
type Branch = [event: string, description: string];

/** The branches that each modifier adds to a step. It is null for a modifier that adds none. */
const MODIFIER_BRANCHES: Record<Modifier, ((step: Step, isArm: boolean) => Branch[]) | null> = {
  disabled: null,
  if: (step, isArm) =>
    isDynamic(step.if) && !isArm
      ? [
          ['started', 'its `if` holds'],
          ['skipped', 'its `if` does not hold'],
        ]
      : [],
  forEach: null,
  lock: null,
  fallback: ({ fallback }) => (fallback ? [['recovering', 'it falls back']] : []),
  repeat: null,
  retry: null,
  timeout: null,
  expect: null,
  undo: null,
  message: null,
  after: null,
  weight: null,
  next: ({ next = [] }) => next.map(({ to }, index) => [`moved ${index}`, `it leads to \`${to}\``]),
};

/** The points of a step and of the steps inside it. The `if` of a `switch` arm counts as a branch of the `switch`. */
function pointsOf(step: Step, isArm = false): CoveragePoint[] {
  if (step.disabled || (step.if?.t === 'literal' && step.if.value === false)) return [];
  const ofModifiers = Object.values(MODIFIER_BRANCHES).flatMap((branchesIn) => branchesIn?.(step, isArm) ?? []);
  const branches = [...branchesOf(step.action), ...ofModifiers];
  // The groups that the compiler generates for a skill are not the author's steps.
  const isWritten = ![SKILL_ATTEMPT_ID, SKILL_STEPS_ID, SKILL_ENSURES_ID].includes(step.id);
  const arms = step.action.kind === 'switch' ? step.action.steps : [];
  return [
    ...(isWritten ? [{ step, event: 'started' }] : []),
    ...branches.map(([event, branch]) => ({ step, event, branch })),
    ...innerSteps(step).flatMap((inner) => pointsOf(inner, arms.includes(inner))),
  ];
}

function branchesOf(action: StepAction): Branch[] {
  switch (action.kind) {
    case 'check':
      if (!isDynamic(action.condition)) return [];
      return [
        ['completed', 'it holds'],
        ['failed', 'it fails'],
      ];
    case 'switch':
    case 'split': {
      const arms = action.steps.filter((arm) => !arm.disabled);
      const taken = arms.map(({ id }): Branch => [`chose ${id}`, `it takes \`${id}\``]);
      const mayTakeNone = action.kind === 'switch' && arms.every((arm) => isDynamic(arm.if));
      return mayTakeNone ? [...taken, ['chose ', 'it takes no arm']] : taken;
    }
    case 'call':
    case 'agent':
    case 'value':
    case 'steps':
    case 'parallel':
    case 'states':
    case 'approval':
    case 'wait':
    case 'say':
    case 'sleep':
    case 'return':
      return [];
    default:
      return assertNever(action);
  }
}
