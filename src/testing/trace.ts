import type { Request } from '../engine/host.ts';
import type { Ending } from '../engine/outcome.ts';
import type { RunEvent, Site } from '../engine/run-event.ts';
import { approvalOf, HELD, modelOf } from '../plan/address.ts';
import type { Mock } from '../plan/format/test.ts';
import { grouped } from '../plan/groups.ts';
import type { Step } from '../plan/step.ts';

/** Why a run could not go on: nothing can stand in for a step, and it may not be done for real. */
export type Halt = { site: Site } & (
  | { cause: 'unmocked'; what: string }
  | { cause: 'used-up'; count: number }
  | { cause: 'misfit'; problem: string }
);

/** All that happened in a simulated run. */
export interface Trace {
  /** Absent if it halted, or waits for what never comes. */
  ending: Ending | undefined;
  halt: Halt | undefined;
  notes: RunEvent[];
  /** The mocks in the order that they were used. */
  used: { site: Site; mock: Mock }[];
  /** By the address of an agent's model, the texts that it was sent. */
  told: Map<string, Set<string>>;
  elapsed: number;
}

export type Start = Extract<RunEvent, { type: 'started' }>;

/** Where a request's mock belongs. A policy's approval and an agent's model each have a place of their own. */
export function siteOf(request: Request): Site {
  if (request.kind === 'model') return modelSite(request.site);
  return request.kind === 'approval' && request.held ? heldSite(request.site) : request.site;
}

function modelSite(site: Site): Site {
  const step = modelOf(site.definition, site.step);
  return { ...site, step, address: addressBeside(site, step), path: `${site.path}/agent.model` };
}

/** The address of another step of the same definition, in the same call of it. */
export function addressBeside({ address, step }: Site, other: Step): string {
  return address.slice(0, -step.id.length) + other.id;
}

function heldSite(site: Site): Site {
  return { ...site, step: approvalOf(site.step), address: site.address + HELD, path: site.path + HELD };
}

export function statusOf({ ending }: Pick<Trace, 'ending'>): Ending['status'] | 'waiting' {
  return ending?.status ?? 'waiting';
}

/** The attempt that a note begins, if any. A policy's approval counts as a step. */
export function startOf(note: RunEvent): Start | undefined {
  if (note.type === 'started') return note;
  const isHeld = note.type === 'ruled' && note.decision === 'approve';
  return isHeld ? { type: 'started', attempt: 1, site: heldSite(note.site) } : undefined;
}

/** The attempts of each step that ran, by its address, in the order that the steps began. */
export function startsOf(notes: RunEvent[]): Map<string, Start[]> {
  const starts = notes.flatMap((note) => startOf(note) ?? []);
  return grouped(starts, (start) => start.site.address);
}
