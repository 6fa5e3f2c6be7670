import type { Json, Value } from '../../expr/value.ts';
import type { ActionOf, Step } from '../../plan/step.ts';
import { type BranchState, joinBranches } from '../branch-state.ts';
import type { StepContext } from '../context.ts';
import type { Task } from '../scheduler.ts';
import { TaskGroup } from '../task-group.ts';

interface ParallelStep {
  step: Step;
  awaited: number;
  followers: ParallelStep[];
  /** What preceded the end of each sibling that it has waited for, and then its own end. */
  before: BranchState[];
  end?: BranchState;
  result?: Value;
}

export function* runParallel(context: StepContext, { steps }: ActionOf<'parallel'>): Task<Value> {
  const members = dependencyGraph(steps);
  const { preceding } = context.branch;
  const team = new TaskGroup(context);
  const start = (member: ParallelStep): void =>
    team.start(function* (inner): Task<Value> {
      const branch = { preceding: joinBranches(preceding, member.before) };
      member.result = yield* inner.runStep({ ...inner, branch }, member.step);
      member.end = branch.preceding;
      for (const follower of member.followers) {
        if (follower.before.push(member.end) === follower.awaited) start(follower);
      }
      return undefined;
    });
  for (const member of members) if (member.awaited === 0) start(member);
  yield* team.join();
  context.branch.preceding = joinBranches(
    preceding,
    members.map(({ end }) => end ?? preceding),
  );
  return Object.fromEntries(
    members.flatMap(({ step, result }): [string, Json][] => (result === undefined ? [] : [[step.id, result]])),
  );
}

function dependencyGraph(steps: Step[]): ParallelStep[] {
  const byId = new Map(
    steps.map((step): [string, ParallelStep] => [step.id, { step, awaited: 0, followers: [], before: [] }]),
  );
  for (const member of byId.values()) {
    for (const id of member.step.after ?? []) {
      byId.get(id)?.followers.push(member);
      member.awaited++;
    }
  }
  return [...byId.values()];
}
