// The record of a simulated run, and helpers for reading it. A step's address names it in the catalog, such as `pay`.
// Its path names one execution of it, such as `pay[2]` in a loop. A site holds the step and both names.
import type { HostRequest } from '../engine/host.ts';
import type { Ending } from '../engine/outcome.ts';
import type { RunEvent, StepSite } from '../engine/run-event.ts';
import type { JsonObject } from '../expr/value.ts';
import { APPROVAL_SUFFIX, modelStepOf, policyApprovalStep } from '../plan/address.ts';
import { groupBy } from '../plan/collections.ts';
import type { Mock } from '../plan/format/test.ts';
import type { Step } from '../plan/step.ts';

/**
 * Why a simulated run could not continue: a step has no mock (`unmocked`), its list of mocks has run out (`used-up`),
 * or its mock does not match the step's schema (`invalid`).
 */
export type MockProblem = { site: StepSite } & (
  | { kind: 'unmocked'; stepDescription: string }
  | { kind: 'used-up'; count: number }
  | { kind: 'invalid'; problem: string }
);

/** Everything that happened in a simulated run. */
export interface SimulationTrace {
  /**
   * How the run ended. It is undefined if `mockProblem` stopped the simulation first, or if the run is waiting for
   * something that never comes.
   */
  ending: Ending | undefined;
  mockProblem: MockProblem | undefined;
  events: RunEvent[];
  /** The mocks in the order that they were used. */
  usedMocks: { site: StepSite; mock: Mock }[];
  /** The texts that were sent to each agent's model, keyed by the model's address. */
  textsSentToModels: Map<string, Set<string>>;
  elapsed: number;
  /** For a chat: all that the run said, and the conversation's state after the run's last entry. */
  reply?: string;
  state?: JsonObject;
  /**
   * For a test with `messages`: the trace of each one that was sent. This trace then has the events of them all, the
   * ending and the reply of the last, and the final state.
   */
  messages?: SimulationTrace[];
}

export type AttemptStart = Extract<RunEvent, { type: 'started' }>;

/** The site whose mock answers a request. A policy's approval and an agent's model each have their own address. */
export function mockSiteOf(request: HostRequest): StepSite {
  if (request.kind === 'model') return modelSite(request.site);
  return request.kind === 'approval' && request.held ? policyApprovalSite(request.site) : request.site;
}

function modelSite(site: StepSite): StepSite {
  const step = modelStepOf(site.definition, site.step);
  return { ...site, step, address: siblingAddress(site, step), path: `${site.path}/agent.model` };
}

/** The address of another step in the same call of the same definition. */
export function siblingAddress({ address, step }: StepSite, other: Step): string {
  return address.slice(0, -step.id.length) + other.id;
}

function policyApprovalSite(site: StepSite): StepSite {
  return {
    ...site,
    step: policyApprovalStep(site.step),
    address: site.address + APPROVAL_SUFFIX,
    path: site.path + APPROVAL_SUFFIX,
  };
}

export function statusOf({ ending }: Pick<SimulationTrace, 'ending'>): Ending['status'] | 'waiting' {
  return ending?.status ?? 'waiting';
}

/**
 * The start of an attempt that an event represents, if any. A policy's approval counts as a step, which starts with the
 * policy's decision (the `ruled` event).
 */
export function attemptStartOf(event: RunEvent): AttemptStart | undefined {
  if (event.type === 'started') return event;
  const needsApproval = event.type === 'ruled' && event.decision === 'approve';
  return needsApproval ? { type: 'started', attempt: 1, site: policyApprovalSite(event.site) } : undefined;
}

/** The attempts of each step that ran, by its address, in the order that the steps began. */
export function attemptsByAddress(events: RunEvent[]): Map<string, AttemptStart[]> {
  const starts = events.flatMap((event) => attemptStartOf(event) ?? []);
  return groupBy(starts, (start) => start.site.address);
}
