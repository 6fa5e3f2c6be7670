// What the compiler's checks get to see: the catalog after lowering, and a small summary of each definition.
import { fieldsRead } from '../expr/tree.ts';
import { callsOf } from '../plan/call-graph.ts';
import { addToGroup } from '../plan/collections.ts';
import { conversationUsesOf } from '../plan/conversation-use.ts';
import { chatOf, type Definition, type Effect, hasInferredOutput, isRepeatable } from '../plan/definition.ts';
import { agentsIn, modelsNamedBy } from '../plan/model-use.ts';
import { type Plan, secretsOfDefinition } from '../plan/plan.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import { webhooksOf } from '../plan/trigger.ts';
import { runsCode } from './code/tool-files.ts';
import { plainRetriesOf } from './failures/retries.ts';
import { DependencyTracker } from './incremental/tracker.ts';
import { expressionsWithEnv } from './link/variables.ts';
import type { Origins } from './origins.ts';

/** A catalog that is lowered but not yet known to be valid. A name in it may refer to nothing, and calls may cycle. */
export interface DraftPlan {
  plan: Plan;
  origins: Origins;
}

/**
 * A draft plan whose every read is recorded as a dependency of the running task.
 *
 * A check over the whole catalog should pick the definitions that concern it from `summaries()`. It would be correct
 * with `plan.definitions()` too, but would then lower every definition again after any edit.
 */
export interface TrackedCatalog extends DraftPlan {
  tracker: DependencyTracker;
  /** One for each definition, in the order of `plan.definitions()`. */
  summaries(): DefinitionSummary[];
  /** Returns the definition with this `refKey`. The result is undefined for a key that no summary has. */
  definition(key: string): Definition;
}

/**
 * The properties of a definition that checks over the whole catalog search by. It is plain JSON, so the disk cache can
 * supply it without the definition being parsed. Other definitions are named by `refKey`. What is false or empty is
 * left out.
 */
export interface DefinitionSummary extends Ref {
  key: string;
  isBroken?: true;
  /** The target of each call, in the order of `callsOf`. */
  calls?: string[];
  /** The skill that it extends. */
  base?: string;
  isAbstract?: true;
  infersOutput?: true;
  isDeprecated?: true;
  /** The name under `deprecated.use`. */
  replacement?: string;
  secrets?: string[];
  /** The variables that it reads from `env`. */
  envReads?: string[];
  /** One of its schemas says `x-sensitive: true`. */
  hasSensitiveMarks?: true;
  hasWebhooks?: true;
  hasChat?: true;
  hasChatState?: true;
  /** The models that its agents name. */
  models?: string[];
  hasMaxCost?: true;
  /** It has a `say` step, or an agent with `speak` or `history`. */
  usesConversation?: true;
  /** The tools called under each `retry` that has no `errors`. See `plainRetriesOf`. */
  plainRetries?: string[][];
  /** This field and those below it are for tools only. */
  effect?: Effect;
  isPublic?: true;
  isRepeatable?: true;
  hasRetry?: true;
  runsCode?: true;
}

const nonEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

export function summarizeDefinition(definition: Definition, origins: Origins): DefinitionSummary {
  const tool = definition.kind === 'tool' ? definition : undefined;
  const skill = definition.kind === 'skill' ? definition : undefined;
  const state = chatOf(definition)?.state;
  return {
    kind: definition.kind,
    name: definition.name,
    key: refKey(definition),
    isBroken: origins.isBroken(definition) || undefined,
    calls: nonEmpty(callsOf(definition).map(({ target }) => refKey(target))),
    base: skill?.extends && refKey(skill.extends),
    isAbstract: skill?.abstract || undefined,
    infersOutput: hasInferredOutput(definition) || undefined,
    isDeprecated: definition.deprecated && true,
    replacement: definition.deprecated?.use,
    secrets: nonEmpty(secretsOfDefinition(definition)),
    envReads: nonEmpty(fieldsRead('env', expressionsWithEnv(definition))),
    hasSensitiveMarks: origins.hasSensitiveMarks(definition) || undefined,
    hasWebhooks: webhooksOf(definition).length > 0 || undefined,
    hasChat: chatOf(definition) && true,
    models: nonEmpty(modelsNamedBy([definition])),
    hasMaxCost: agentsIn(definition).some(({ maxCost }) => maxCost !== undefined) || undefined,
    hasChatState: (state !== undefined && !origins.isBroken(state)) || undefined,
    usesConversation: conversationUsesOf(definition).length > 0 || undefined,
    plainRetries: nonEmpty(plainRetriesOf(definition).map(({ tools }) => tools.map(refKey))),
    effect: tool?.effect,
    isPublic: tool?.audience === 'public' || undefined,
    isRepeatable: (tool && isRepeatable(tool)) || undefined,
    hasRetry: tool?.retry && true,
    runsCode: (tool && runsCode(tool, origins)) || undefined,
  };
}

/** Maps each definition's key to the keys of those that call it, followed by those that extend it. */
export function usersByKey(summaries: DefinitionSummary[]): Map<string, string[]> {
  const users = new Map<string, string[]>();
  for (const { key, calls = [] } of summaries) for (const target of calls) addToGroup(users, target, key);
  for (const { key, base } of summaries) if (base) addToGroup(users, base, key);
  return users;
}

/** Lets a check run on a plan outside a compilation, where nothing is cached. */
export function asTrackedCatalog(draft: DraftPlan | TrackedCatalog): TrackedCatalog {
  if ('tracker' in draft) return draft;
  const { plan, origins } = draft;
  const byKey = new Map(plan.definitions().map((definition) => [refKey(definition), definition]));
  const summaries = plan.definitions().map((definition) => summarizeDefinition(definition, origins));
  return {
    plan,
    origins,
    tracker: new DependencyTracker(),
    summaries: () => summaries,
    definition: (key) => byKey.get(key) as Definition,
  };
}
