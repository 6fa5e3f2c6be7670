import type { MockedOutcome } from '../engine/host.ts';
import type { StepSite } from '../engine/run-event.ts';
import { isObject } from '../expr/value.ts';
import { isModelStep } from '../plan/address.ts';
import type { Mock, TestCase } from '../plan/format/test.ts';
import type { Plan } from '../plan/plan.ts';
import type { Step } from '../plan/step.ts';
import { delayOf, mockedFailure, mockedResult } from './mock-result.ts';
import { mockedUsage, mockToReply } from './model-mocks.ts';
import type { MockProblem, SimulationTrace } from './trace.ts';

const NEVER: Mock = { after: 'never' };

/**
 * Supplies a test's mocks to the steps that need them. A mock keyed by a step's path, such as `pay[2]`, takes
 * precedence over one keyed by its address, such as `pay`. The mocks of a real run are keyed by path.
 */
export class MockProvider {
  readonly usedMocks: SimulationTrace['usedMocks'] = [];
  /** The first reason why the run cannot continue, if there is one. */
  mockProblem: MockProblem | undefined;
  readonly #plan: Plan;
  readonly #mocks: Map<string, Mock | Mock[]>;
  readonly #takenCounts = new Map<string, number>();
  readonly #generateMock: ((step: Step) => Mock) | undefined;

  constructor(plan: Plan, mocks: TestCase['mocks'] = {}, generateMock?: (step: Step) => Mock) {
    this.#plan = plan;
    this.#mocks = new Map(Object.entries(mocks));
    this.#generateMock = generateMock;
  }

  /** Uses up the next mock for a step. `isNeeded` means that the step cannot run without a mock. */
  take(site: StepSite, isNeeded: boolean): Mock | undefined {
    const key = this.#keyOf(site);
    const given = this.#mocks.get(key);
    const count = this.#takenCounts.get(key) ?? 0;
    this.#takenCounts.set(key, count + 1);
    let mock = Array.isArray(given) ? given[count] : given;
    if (this.#generateMock && isNeeded && !this.#fits(mock, site.step)) mock = this.#generateMock(site.step);
    if (mock) this.usedMocks.push({ site, mock });
    if (mock || !given) return mock;
    this.mockProblem ??= { site, kind: 'used-up', count };
    return NEVER;
  }

  /** Returns the next mock of a step's list without using it up. */
  peek(site: StepSite): Mock | undefined {
    const key = this.#keyOf(site);
    const given = this.#mocks.get(key);
    return Array.isArray(given) ? given[this.#takenCounts.get(key) ?? 0] : undefined;
  }

  outcomeOf(site: StepSite, mock: Mock): MockedOutcome {
    const after = delayOf(mock.after);
    if (mock.after === 'never') return { value: null, after };
    if (mock.error !== undefined) {
      const error = mockedFailure(this.#plan, site.step, mock.error);
      if (mock.tokens === undefined) return { error, after };
      // A turn that fails, as when the model gives up, has used its tokens all the same.
      const data = { ...(isObject(error.data) && error.data), tokens: mockedUsage(mock.tokens) };
      return { error: { ...error, data }, after };
    }
    const { step } = site;
    // A model's answer is not validated here. An invalid one goes back to the model, as in a real run.
    if (isModelStep(step)) return { value: mockToReply(step.action, mock), after };
    const result = mockedResult({ plan: this.#plan }, step, mock.output);
    if (result.ok) return { value: result.value, after };
    this.mockProblem ??= { site, kind: 'invalid', problem: result.problem };
    return this.outcomeOf(site, NEVER);
  }

  #fits(mock: Mock | undefined, step: Step): boolean {
    return mock?.output === undefined ? mock !== undefined : mockedResult({ plan: this.#plan }, step, mock.output).ok;
  }

  #keyOf({ path, address }: StepSite): string {
    return this.#mocks.has(path) ? path : address;
  }
}
