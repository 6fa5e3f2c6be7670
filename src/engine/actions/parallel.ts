// The `parallel` step: runs its steps concurrently, each as soon as the siblings in its `after` have finished.
import type { Json, Value } from '../../expr/value.ts';
import type { ActionOf, Step } from '../../plan/step.ts';
import { type BranchState, joinBranches } from '../branch-state.ts';
import type { StepContext } from '../context.ts';
import type { Coroutine } from '../scheduler.ts';
import { TaskGroup } from '../task-group.ts';

interface ParallelStep {
  step: Step;
  dependencyCount: number;
  dependents: ParallelStep[];
  /** The final branch state of each dependency that has finished. */
  dependencyStates: BranchState[];
  endState?: BranchState;
  result?: Value;
}

export function* runParallel(context: StepContext, { steps }: ActionOf<'parallel'>): Coroutine<Value> {
  const members = dependencyGraph(steps);
  const { state } = context.branch;
  const group = new TaskGroup(context);
  const start = (member: ParallelStep): void =>
    group.start(function* (inner): Coroutine<Value> {
      const branch = { state: joinBranches(state, member.dependencyStates) };
      member.result = yield* inner.runStep({ ...inner, branch }, member.step);
      member.endState = branch.state;
      for (const dependent of member.dependents) {
        if (dependent.dependencyStates.push(member.endState) === dependent.dependencyCount) start(dependent);
      }
      return undefined;
    });
  for (const member of members) if (member.dependencyCount === 0) start(member);
  yield* group.join();
  context.branch.state = joinBranches(
    state,
    members.map(({ endState }) => endState ?? state),
  );
  return Object.fromEntries(
    members.flatMap(({ step, result }): [string, Json][] => (result === undefined ? [] : [[step.id, result]])),
  );
}

function dependencyGraph(steps: Step[]): ParallelStep[] {
  const byId = new Map(
    steps.map((step): [string, ParallelStep] => [
      step.id,
      { step, dependencyCount: 0, dependents: [], dependencyStates: [] },
    ]),
  );
  for (const member of byId.values()) {
    for (const id of member.step.after ?? []) {
      byId.get(id)?.dependents.push(member);
      member.dependencyCount++;
    }
  }
  return [...byId.values()];
}
