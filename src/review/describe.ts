// The data that `tenon describe` shows for a definition: its input and output, its agents, its skill card and the
// policies that cover it.
import type { Compilation } from '../compiler/compile.ts';
import { policiesForTool } from '../engine/policy/evaluate.ts';
import { showExpr } from '../expr/show.ts';
import type { Expr } from '../expr/tree.ts';
import { stepsById } from '../plan/address.ts';
import { type AgentAction, callableStepsOf, fixedArgumentNames, judgeOf } from '../plan/agent.ts';
import type { Definition, Skill } from '../plan/definition.ts';
import { showDuration } from '../plan/duration.ts';
import type { Ref } from '../plan/reference.ts';
import type { Decision, ModelSettings, Policy } from '../plan/settings.ts';
import { SKILL_ATTEMPT_ID } from '../plan/step.ts';
import { allSteps, stepsOfAction } from '../plan/walk.ts';
import { cardPartOf } from './card.ts';

export interface AgentSummary {
  step: string;
  model: { name: string; provider: string; id: string };
  may_call: (Ref & { fixed: string[] })[];
  judge: string[];
  max_turns?: number;
  max_tokens?: number;
}

/** A skill's card, including what the skill inherits. The lists hold step ids. */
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

export interface DefinitionSummary {
  agents?: AgentSummary[];
  card?: CardSummary;
  policies?: PolicySummary[];
}

type Compiled = Pick<Compilation, 'plan' | 'origins'>;

export function summarizeDefinition(definition: Definition, { plan, origins }: Compiled): DefinitionSummary {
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

function asWritten(expr: Expr): string {
  return expr.t === 'literal' ? String(expr.value) : `\${{ ${showExpr(expr)} }}`;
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
