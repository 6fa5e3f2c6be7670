// What is told of a definition, by `describe` and by the server alike.
import { showExpr } from '../expr/show.ts';
import type { Call, CallGraph, Reach } from './calls.ts';
import type { Definition, Effect, Implementation, Tool } from './definition.ts';
import { showDuration } from './duration.ts';
import { addTo } from './groups.ts';
import { type Ref, refKey } from './reference.ts';
import { hookPath, type Trigger, triggersOf } from './trigger.ts';

export interface Heading extends Ref {
  status: 'active' | 'deprecated';
  description: string | null;
  category: string | null;
  owner: string | null;
}

export interface ToolFacts {
  effect: Effect;
  idempotent: boolean;
  audience?: 'public';
  runs: string;
  timeout: string;
  secrets: string[];
}

export interface TriggerFacts {
  kind: Trigger['kind'];
  cron?: string;
  timezone?: string;
  path?: string;
  signature?: string;
  secret?: string;
  send?: string;
  if?: string;
  key?: string;
}

/** A caller or a callee, with the steps that make the call where it is direct. */
export type Link = Reach & { direct: boolean; steps: string[] };

export function headingOf(definition: Definition): Heading {
  const { kind, name, deprecated, description = null, category = null, owner = null } = definition;
  return { kind, name, status: deprecated ? 'deprecated' : 'active', description, category, owner };
}

export function toolFacts({ effect, idempotent, audience, implementation, timeout, secrets }: Tool): ToolFacts {
  const runs = showImplementation(implementation);
  return { effect, idempotent, ...(audience && { audience }), runs, timeout: showDuration(timeout), secrets };
}

export function triggerFacts(definition: Definition): TriggerFacts[] {
  return triggersOf(definition).map((trigger) => ({
    kind: trigger.kind,
    ...(trigger.kind === 'cron'
      ? { cron: trigger.cron, timezone: trigger.timezone }
      : { path: hookPath(definition.name), signature: trigger.signature, secret: trigger.secret, send: trigger.send }),
    if: trigger.if && showExpr(trigger.if),
    key: trigger.key && showExpr(trigger.key),
  }));
}

function showImplementation(implementation: Implementation): string {
  if (implementation.via === 'handler') return `handler ${implementation.path}`;
  return implementation.via === 'mcp' ? `mcp ${implementation.server}/${implementation.tool}` : implementation.via;
}

export function linksOf(graph: CallGraph, ref: Ref): { calls: Link[]; used_by: Link[] } {
  return {
    calls: links(graph.calleesOf(ref), graph.callsFrom(ref), (call) => call.target),
    used_by: links(graph.callersOf(ref), graph.callsTo(ref), (call) => call.caller),
  };
}

function links(reached: Reach[], calls: Call[], otherEnd: (call: Call) => Ref): Link[] {
  const steps = new Map<string, string[]>();
  for (const call of calls) addTo(steps, refKey(otherEnd(call)), call.step.id);
  return reached.map((reach) => ({ ...reach, direct: !reach.via, steps: steps.get(refKey(reach)) ?? [] }));
}
