// The data that `tenon describe` shows for a definition: its input and output, its agents, its skill card and the
// policies that cover it.
import type { Compilation, Origins } from '../compiler/index.ts';
import { policiesForTool } from '../engine/policy/evaluate.ts';
import { asWritten, showExpr } from '../expr/show.ts';
import type { Json } from '../expr/value.ts';
import { stepsById } from '../plan/address.ts';
import { type AgentAction, callableStepsOf, fixedArgumentNames, isHandoff, judgeOf } from '../plan/agent.ts';
import type { Definition, Skill } from '../plan/definition.ts';
import { showDuration } from '../plan/duration.ts';
import { fallbackChain, modelIn } from '../plan/model.ts';
import { modelsTried } from '../plan/model-use.ts';
import type { Ref, Schema } from '../plan/reference.ts';
import type { Decision, Policy, Settings } from '../plan/settings.ts';
import type { Step } from '../plan/step.ts';
import { SKILL_ATTEMPT_ID } from '../plan/step.ts';
import { allSteps, stepsOfAction } from '../plan/walk.ts';
import { annotationOf, hasKind, showType, type Type, withoutAbsent } from '../types/index.ts';

export interface ModelSummary {
  name: string;
  provider: string;
  id: string;
}

export interface AgentSummary {
  step: string;
  model: ModelSummary;
  /** The models that are tried after it, in order. */
  fallbacks?: ModelSummary[];
  /** The model and its fallbacks in each environment that replaces any of them. */
  environments?: Record<string, ModelSummary[]>;
  /** The calls that the model may choose. `fixed` names the arguments that the author sets, and the model cannot. */
  may_call: (Ref & { fixed: string[]; handoff?: true })[];
  /** The ids of the steps that check the model's answer. */
  judge: string[];
  history?: true | number;
  speak?: true;
  max_turns?: number;
  max_tokens?: number;
  max_cost?: number;
  can_give_up?: true;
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
  const { policies } = plan.settings;
  if (definition.kind === 'tool') return { policies: policiesForTool(definition, policies).map(summarizePolicy) };
  const agents = allSteps(definition).flatMap(({ id, action }) =>
    action.kind === 'agent' ? summarizeAgent(id, action, plan.settings) : [],
  );
  return { agents, card: definition.kind === 'skill' ? summarizeCard(definition, origins) : undefined };
}

function summarizeAgent(step: string, action: AgentAction, settings: Settings): AgentSummary {
  const chainIn = (environment: string | null): ModelSummary[] =>
    fallbackChain(settings.models, action.model, environment).map((name) => {
      const { provider, model } = modelIn(settings.models, name, environment);
      return { name, provider, id: asWritten(model) };
    });
  const [model, ...fallbacks] = chainIn(null);
  const usual = modelsTried(settings, action.model, null);
  const environments = Object.keys(settings.environments)
    .filter((name) => modelsTried(settings, action.model, name).some((one) => !usual.includes(one)))
    .map((name) => [name, chainIn(name)]);
  const judge = judgeOf(action);
  return {
    step,
    model: model as ModelSummary,
    fallbacks: fallbacks.length > 0 ? fallbacks : undefined,
    environments: environments.length > 0 ? Object.fromEntries(environments) : undefined,
    may_call: callableStepsOf(action).map((offer) => ({
      ...offer.action.target,
      fixed: fixedArgumentNames(offer),
      handoff: isHandoff(action, offer) || undefined,
    })),
    judge: judge ? stepsOfAction(judge.action).map(({ id }) => id) : [],
    history: action.history,
    speak: action.speak,
    max_turns: action.maxTurns,
    max_tokens: action.maxTokens,
    max_cost: action.maxCost,
    can_give_up: action.canGiveUp || undefined,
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
