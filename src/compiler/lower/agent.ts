// Lowers an agent, whether it has a file of its own or is written inside a step.
import type { Expr } from '../../expr/tree.ts';
import type { JsonObject } from '../../expr/value.ts';
import { AGENT_STEP_ID, type AgentAction } from '../../plan/agent.ts';
import type { RawAgent, RawMessage } from '../../plan/format/agent.ts';
import { DEFAULT_MAX_REPAIRS } from '../../plan/format/agent.ts';
import type { RawEntryPoint } from '../../plan/format/files.ts';
import type { RawStep } from '../../plan/format/step.ts';
import { refKey, type Schema } from '../../plan/reference.ts';
import type { Block, Step } from '../../plan/step.ts';
import { childPlace, keyPlace, type Place } from '../diagnostics/diagnostic.ts';
import type { Lowering } from './lowering.ts';
import { omitUndefined } from './lowering.ts';
import type { StepPlacement } from './placement.ts';
import { claimId, lowerSteps } from './step.ts';

interface AgentScope {
  /** The prefix for the ids of the steps that are generated for the agent's callables and its judge. */
  prefix: string;
  placement: Omit<StepPlacement, 'under'>;
  output: Schema | undefined;
}

export function lowerAgentFile(
  file: RawAgent & RawEntryPoint,
  output: Schema | undefined,
  top: Place,
  lowering: Lowering,
): Block {
  const raw = file.chat ? { history: true, speak: true, ...file } : file;
  if (file.starters && !file.chat && !lowering.hasErrorAt(childPlace(top, 'chat'))) {
    const hint = 'Add `chat: true`, or call the agent from a workflow that has `starters`.';
    lowering.reportMisplaced(childPlace(top, 'starters'), 'An agent can have `starters` only with `chat`.', hint);
  }
  const placement = { ids: new Map() };
  claimId(AGENT_STEP_ID, top, placement, lowering);
  const action = lowering.origins.set(lowerAgent(raw, top, { prefix: '', placement, output }, lowering), top);
  return { steps: [lowering.origins.set({ id: AGENT_STEP_ID, action }, top)] };
}

export function lowerInlineAgent(
  raw: RawStep,
  id: string,
  step: Place,
  placement: StepPlacement,
  lowering: Lowering,
): AgentAction {
  const [agent, place] = [raw.agent as RawAgent, childPlace(step, 'agent')];
  const given = lowering.expression(raw.with, childPlace(step, 'with'));
  if (agent.input !== undefined && !given) {
    const hint = "Without `with`, the agent reads the workflow's own `input`.";
    lowering.reportMisplaced(
      childPlace(place, 'input'),
      "`input` describes the step's `with`, and there is none.",
      hint,
    );
  }
  const output = lowering.schema(agent.output, childPlace(place, 'output'));
  return {
    ...lowerAgent(agent, place, { prefix: `${id}/`, placement, output }, lowering),
    with: given,
    input: lowering.schema(agent.input, childPlace(place, 'input')),
  };
}

function lowerAgent(raw: RawAgent, place: Place, scope: AgentScope, lowering: Lowering): AgentAction {
  const at = (key: keyof RawAgent): Place => childPlace(place, key);
  // The judge's steps keep the ids that their author gave them, so they are claimed before any id is generated.
  const judge = lowerJudge(raw, at('judge'), scope, lowering);
  const { callables, handoffs } = lowerCallables(raw, place, scope, lowering);
  if (callables.length > 0 && raw.max_turns === undefined && !lowering.hasErrorAt(at('max_turns'))) {
    const message = 'An agent that can call anything needs `max_turns`.';
    lowering.report({ code: 'missing-key', at: place, message, hint: 'max_turns: The most replies of the model.' });
  }
  if (lowering.hasErrorAt(at('model'))) lowering.hasUnknownSteps = true;
  return omitUndefined({
    kind: 'agent',
    model: lowering.literalText(raw.model, at('model')) ?? 'default',
    options: raw.options && lowering.literalValue(raw.options as JsonObject, at('options')),
    instructions: lowering.template(raw.instructions, at('instructions')),
    constraints: raw.constraints?.flatMap(
      (one, index) => lowering.template(one, childPlace(at('constraints'), index)) ?? [],
    ),
    prompt: lowerPrompt(raw.prompt, at('prompt'), lowering),
    steps: judge ? [...callables, judge] : callables,
    judgeMax: raw.judge?.max,
    output: scope.output,
    maxTurns: raw.max_turns,
    maxTokens: raw.max_tokens,
    maxCost: raw.max_cost,
    maxContext: raw.max_context,
    canGiveUp: raw.can_give_up ?? false,
    handoffs: handoffs.length > 0 ? handoffs : undefined,
    history: raw.history || undefined,
    speak: raw.speak || undefined,
    maxRepairs: raw.max_repairs ?? DEFAULT_MAX_REPAIRS,
  });
}

function lowerJudge({ judge }: RawAgent, place: Place, scope: AgentScope, lowering: Lowering): Step | undefined {
  if (!judge) return undefined;
  const placement: StepPlacement = { ...scope.placement, under: 'steps', noReturn: 'in `judge`' };
  const steps = lowerSteps(judge, place, placement, lowering);
  const action = lowering.origins.set({ kind: 'steps' as const, steps }, place);
  // In a step's address, a `/` before the judge's steps would look like a call into another definition.
  const prefix = scope.prefix.replace('/', '.');
  return lowering.origins.set({ id: freeId('judge', 'agent', place, { ...scope, prefix }), action }, place);
}

/** Makes a call step for each definition that the agent's model may call, and lists the ids of the handoffs. */
function lowerCallables(
  raw: RawAgent,
  agent: Place,
  scope: AgentScope,
  lowering: Lowering,
): { callables: Step[]; handoffs: string[] } {
  const handoffs: string[] = [];
  const listed = new Map<string, Place>();
  const callables = (['tool', 'skill', 'workflow', 'agent'] as const).flatMap((kind) => {
    const entries = (raw[`${kind}s`] ?? []) as (string | Record<string, unknown>)[];
    return entries.flatMap((entry, index): Step[] => {
      const place = childPlace(agent, `${kind}s`, index);
      const isBare = typeof entry === 'string';
      const name = ((isBare ? entry : entry[kind]) as string).normalize('NFC');
      const target = lowering.origins.set({ kind, name }, isBare ? place : childPlace(place, kind));
      const first = listed.get(refKey(target));
      if (first) {
        const related = [{ at: first, message: 'It is first listed here.' }];
        lowering.report({ code: 'invalid-value', at: place, message: `\`${name}\` is listed twice.`, related });
        return [];
      }
      listed.set(refKey(target), place);
      const fixed: Expr | undefined = isBare
        ? undefined
        : lowering.expression(entry.with as JsonObject | undefined, childPlace(place, 'with'));
      const action = lowering.origins.set(omitUndefined({ kind: 'call' as const, target, with: fixed }), place);
      const id = freeId(name, kind, place, scope);
      if (!isBare && entry.handoff) handoffs.push(id);
      return [lowering.origins.set({ id, action }, place)];
    });
  });
  return { callables, handoffs };
}

/** Claims an id for a generated step. If the name is taken, the kind is put before it, as in `tool_search`. */
function freeId(name: string, kind: string, place: Place, { prefix, placement: { ids } }: AgentScope): string {
  let free = name;
  while (ids.has(prefix + free)) free = `${kind}_${free}`;
  ids.set(prefix + free, place);
  return prefix + free;
}

/** Lowers a prompt to one expression, which includes the text of the files that the prompt names. */
export function lowerPrompt(raw: RawAgent['prompt'], place: Place, lowering: Lowering): Expr | undefined {
  if (lowering.hasErrorWithin(place)) return lowering.placeholderExpression(place);
  if (!Array.isArray(raw)) return raw === undefined ? undefined : textOf(raw, place, lowering);
  const items = raw.map((message, index) => lowerMessage(message, childPlace(place, index), lowering));
  return lowering.origins.set({ t: 'list', items }, place);
}

function lowerMessage({ role, content }: RawMessage, place: Place, lowering: Lowering): Expr {
  const at = childPlace(place, 'content');
  const parts = (list: Extract<typeof content, unknown[]>): Expr[] =>
    list.map(({ text, image }, index) => {
      const part = childPlace(at, index);
      if ((text === undefined) === (image === undefined)) {
        lowering.report({ code: 'invalid-value', at: part, message: 'A part has either `text` or `image`.' });
        return lowering.placeholderExpression(part);
      }
      const key = text === undefined ? 'image' : 'text';
      return objectOf({ [key]: textOf(text ?? image ?? '', childPlace(part, key), lowering) }, part, lowering);
    });
  const fields = {
    role: lowering.expression(role, childPlace(place, 'role')) as Expr,
    content: Array.isArray(content)
      ? lowering.origins.set<Expr>({ t: 'list', items: parts(content) }, at)
      : textOf(content, at, lowering),
  };
  return objectOf(fields, place, lowering);
}

function textOf(raw: string | { file: string }, place: Place, lowering: Lowering): Expr {
  return lowering.template(raw, place) ?? lowering.placeholderExpression(place);
}

function objectOf(fields: Record<string, Expr>, place: Place, { origins }: Lowering): Expr {
  const entries = Object.entries(fields).map(([key, value]) =>
    origins.set({ key, value }, keyPlace(childPlace(place, key))),
  );
  return origins.set({ t: 'object', entries }, place);
}
