// The data that `tenon describe` shows for a definition: its input and output, its agents, its skill card and the
// policies that cover it.
import type { Compilation, Origins } from '../compiler/index.ts';
import { policiesForTool } from '../engine/policy/evaluate.ts';
import { asWritten, showExpr } from '../expr/show.ts';
import type { Json } from '../expr/value.ts';
import { stepsById } from '../plan/address.ts';
import { type AgentAction, callableStepsOf, fixedArgumentNames, judgeOf } from '../plan/agent.ts';
import type { Definition, Skill } from '../plan/definition.ts';
import { showDuration } from '../plan/duration.ts';
import type { ModelSettings } from '../plan/model.ts';
import type { Ref, Schema } from '../plan/reference.ts';
import type { Decision, Policy } from '../plan/settings.ts';
import type { Step } from '../plan/step.ts';
import { SKILL_ATTEMPT_ID } from '../plan/step.ts';
import { allSteps, stepsOfAction } from '../plan/walk.ts';
import { annotationOf, hasKind, showType, type Type, withoutAbsent } from '../types/index.ts';

export interface AgentSummary {
  step: string;
  model: { name: string; provider: string; id: string };
  /** The calls that the model may choose. `fixed` names the arguments that the author sets, and the model cannot. */
  may_call: (Ref & { fixed: string[] })[];
  /** The ids of the steps that check the model's answer. */
  judge: string[];
  max_turns?: number;
  max_tokens?: number;
}

/**
 * A skill's card: when to use the skill, and what it requires, ensures and rolls back. It includes what the skill
 * inherits. The lists hold step ids.
 */
export interface CardSummary extends Pick<Skill, 'when' | 'limitations' | 'instructions'> {
  extends?: string;
  requires: string[];
  ensures: string[];
  rollback: string[];
  attempts?: number;
  timeout?: string;
}

export interface PolicySummary extends Pick<Policy, 'name' | 'approvers' | 'reason'> {
  decision: Decision;
  if?: string;
}

export interface DefinitionDetails {
  agents?: AgentSummary[];
  card?: CardSummary;
  policies?: PolicySummary[];
}

type Compiled = Pick<Compilation, 'plan' | 'origins'>;

export function summarizeDefinition(definition: Definition, { plan, origins }: Compiled): DefinitionDetails {
  const { models, policies } = plan.settings;
  if (definition.kind === 'tool') return { policies: policiesForTool(definition, policies).map(summarizePolicy) };
  const agents = allSteps(definition).flatMap(({ id, action }) =>
    action.kind === 'agent' ? summarizeAgent(id, action, models[action.model] as ModelSettings) : [],
  );
  return { agents, card: definition.kind === 'skill' ? summarizeCard(definition, origins) : undefined };
}

function summarizeAgent(step: string, action: AgentAction, { provider, model }: ModelSettings): AgentSummary {
  const judge = judgeOf(action);
  return {
    step,
    model: { name: action.model, provider, id: asWritten(model) },
    may_call: callableStepsOf(action).map((offer) => ({ ...offer.action.target, fixed: fixedArgumentNames(offer) })),
    judge: judge ? stepsOfAction(judge.action).map(({ id }) => id) : [],
    max_turns: action.maxTurns,
    max_tokens: action.maxTokens,
  };
}

function summarizeCard(skill: Skill, origins: Compiled['origins']): CardSummary {
  const { when, limitations, instructions } = skill;
  const { retry, timeout } = stepsById(skill).get(SKILL_ATTEMPT_ID) ?? {};
  const stepIdsUnder = (part: string): string[] =>
    allSteps(skill).flatMap((step) => (cardPartOf(step, origins) === part ? step.id : []));
  return {
    when,
    limitations,
    instructions,
    extends: skill.extends?.name,
    requires: stepIdsUnder('requires'),
    ensures: stepIdsUnder('ensures'),
    rollback: stepIdsUnder('rollback'),
    attempts: retry?.attempts,
    timeout: timeout === undefined ? undefined : showDuration(timeout),
  };
}

function summarizePolicy({ name, decision, if: condition, approvers, reason }: Policy): PolicySummary {
  return { name, decision, if: condition && showExpr(condition), approvers, reason };
}

/** The input or the output of a definition. */
export interface SchemaSummary {
  /** Null if no schema is written. */
  schema: Schema | null;
  type: string;
  /** Empty unless the type is an object. */
  fields: FieldSummary[];
}

export interface FieldSummary {
  name: string;
  type: string;
  required: boolean;
  sensitive: boolean;
  default?: Json;
  description?: string;
}

export function summarizeSchema(type: Type, schema: Schema | undefined): SchemaSummary {
  const fields = type.kind === 'object' ? [...type.fields].map(([name, field]) => summarizeField(name, field)) : [];
  return { schema: schema ?? null, type: showType(type, 4), fields };
}

function summarizeField(name: string, type: Type): FieldSummary {
  const description = annotationOf(type, 'description');
  return {
    name,
    type: showType(withoutAbsent(type)),
    required: !hasKind(type, 'absent'),
    sensitive: annotationOf(type, 'x-sensitive') === true,
    default: annotationOf(type, 'default'),
    description: typeof description === 'string' ? description : undefined,
  };
}

const CARD_PARTS = ['requires', 'ensures', 'rollback'] as const;

/**
 * Says whether a step is written under a skill's `requires`, `ensures` or `rollback`. That includes a step inherited
 * from a base skill.
 */
export function cardPartOf(step: Step, origins: Origins): (typeof CARD_PARTS)[number] | undefined {
  const [key] = origins.of(step).path ?? [];
  return CARD_PARTS.find((part) => part === key);
}
