// Summaries of a definition for people, shared by the `describe` command and the HTTP API.
import { showExpr } from '../expr/show.ts';
import { assertNever } from '../expr/value.ts';
import type { CallGraph, ReachedDefinition, StepCall } from './call-graph.ts';
import { addToGroup } from './collections.ts';
import { chatOf, type Definition, type Effect, type Implementation, type Tool } from './definition.ts';
import { showDuration } from './duration.ts';
import { type Ref, refKey } from './reference.ts';
import { hookPath, type Trigger, triggersOf } from './trigger.ts';

export interface DefinitionHeading extends Ref {
  status: 'active' | 'deprecated';
  description: string | null;
  category: string | null;
  owner: string | null;
  /** Present if people can hold a conversation with it. */
  chat?: true;
}

export interface ToolOverview {
  effect: Effect;
  idempotent: boolean;
  audience?: 'public';
  /** How the tool is run, such as `handler tools/send.ts` or `http`. */
  runs: string;
  timeout: string;
  secrets: string[];
}

export interface TriggerOverview {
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

/** A caller or a callee. For a direct call, `steps` lists the ids of the steps that make it. */
export type CallLink = ReachedDefinition & { direct: boolean; steps: string[] };

export function headingOf(definition: Definition): DefinitionHeading {
  const { kind, name, deprecated, description = null, category = null, owner = null } = definition;
  const status = deprecated ? 'deprecated' : 'active';
  return { kind, name, status, description, category, owner, ...(chatOf(definition) && { chat: true }) };
}

/** Says how a workflow or an agent is started. */
export function startOverview(definition: Definition): { triggers?: TriggerOverview[]; starters?: string[] } {
  return {
    ...(definition.kind === 'workflow' && { triggers: triggerOverviews(definition) }),
    ...('starters' in definition && { starters: definition.starters }),
  };
}

export function toolOverview({ effect, idempotent, audience, implementation, timeout, secrets }: Tool): ToolOverview {
  const runs = showImplementation(implementation);
  return { effect, idempotent, ...(audience && { audience }), runs, timeout: showDuration(timeout), secrets };
}

function triggerOverviews(definition: Definition): TriggerOverview[] {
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
  switch (implementation.via) {
    case 'handler':
      return `handler ${implementation.path}`;
    case 'mcp':
      return `mcp ${implementation.server}/${implementation.tool}`;
    case 'command':
    case 'http':
      return implementation.via;
    default:
      return assertNever(implementation);
  }
}

export function callLinksOf(graph: CallGraph, ref: Ref): { calls: CallLink[]; used_by: CallLink[] } {
  return {
    calls: toCallLinks(graph.calleesOf(ref), graph.callsFrom(ref), (call) => call.target),
    used_by: toCallLinks(graph.callersOf(ref), graph.callsTo(ref), (call) => call.caller),
  };
}

function toCallLinks(reached: ReachedDefinition[], calls: StepCall[], otherEnd: (call: StepCall) => Ref): CallLink[] {
  const steps = new Map<string, string[]>();
  for (const call of calls) addToGroup(steps, refKey(otherEnd(call)), call.step.id);
  return reached.map((other) => ({ ...other, direct: !other.via, steps: steps.get(refKey(other)) ?? [] }));
}
