// A replay uses the recorded response of every model and tool, so it cannot show how they would respond after a change.
// This file finds the recorded responses that a change has made stale.

import type { StepSite } from '../../engine/run-event.ts';
import { assertNever, canonicalJson } from '../../expr/value.ts';
import { modelStepOf } from '../../plan/address.ts';
import type { Definition, Routine, Tool } from '../../plan/definition.ts';
import { modelsTried } from '../../plan/model-use.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { allSteps } from '../../plan/walk.ts';
import { attemptsByAddress, type SimulationTrace, siblingAddress } from '../../testing/trace.ts';
import { definitionFacets, IMPLEMENTATION_FACET } from '../diff/definition-facets.ts';
import { compareFacets } from '../diff/facets.ts';
import { buildFlow } from '../diff/flow/build.ts';
import { actionsIn, isOffer } from '../diff/flow/node.ts';
import { Renames } from '../diff/flow/renames.ts';
import { ABSENT, objectTerm, type Term, TermComparer, term } from '../diff/flow/term.ts';
import { CatalogVersion } from '../diff/flow/version.ts';
import { showRef } from '../diff/report.ts';
import { changedCode } from '../diff/risks/code.ts';
import { modelTerms } from '../diff/risks/settings.ts';
import type { DiffSides } from '../diff/sides.ts';

const MODEL_REQUEST_KEYS = ['options', 'instructions', 'constraints', 'prompt', 'output', 'max_context', 'can_give_up'];

export class StaleMockFinder {
  readonly #versions: [CatalogVersion, CatalogVersion];
  readonly #cache = new Map<string, Map<string, string>>();

  constructor(private readonly sides: DiffSides) {
    const renames = new Renames(sides);
    this.#versions = [new CatalogVersion(sides.base, renames, true), new CatalogVersion(sides.head, renames, false)];
  }

  /** Lists why a replay's mocks may be stale. Each reason is worded to follow "not evaluated:". */
  reasons(before: SimulationTrace, after: SimulationTrace): string[] {
    const { calls } = this.sides.head;
    const [oldStarts, newStarts] = [attemptsByAddress(before.events), attemptsByAddress(after.events)];
    const replayedDefinitions = new Set(
      [...newStarts.values()].map(([first]) => first && refKey(first.site.definition)),
    );
    const found = [...newStarts].flatMap(([address, starts]) => {
      const [first] = starts;
      if (!first) return [];
      const { definition, step } = first.site;
      switch (step.action.kind) {
        case 'agent': {
          const hasOtherMessages =
            !after.mockProblem &&
            !before.mockProblem &&
            messagesSentBy(before, first.site) !== messagesSentBy(after, first.site);
          return (
            this.#changesIn(definition).get(step.id) ??
            (hasOtherMessages ? changedRequestReason(definition, step.id) : [])
          );
        }
        case 'call': {
          if (replayedDefinitions.has(refKey(step.action.target))) return [];
          // The replay does not enter a tool or a call that is mocked as a whole, so a change in anything behind it counts.
          const reached = [step.action.target, ...calls.calleesOf(step.action.target)];
          const inputs = (some = starts): string => canonicalJson(some.map(({ input }) => input));
          const agent =
            oldStarts.has(address) &&
            inputs(oldStarts.get(address)) !== inputs() &&
            reached.find(({ kind }) => kind === 'agent');
          return [
            ...reached.flatMap((ref) => [...this.#changesIn(ref).values()]),
            ...(agent ? [changedRequestReason(agent)] : []),
          ];
        }
        // No model or tool responds to these steps.
        case 'value':
        case 'steps':
        case 'parallel':
        case 'switch':
        case 'split':
        case 'states':
        case 'approval':
        case 'wait':
        case 'say':
        case 'sleep':
        case 'check':
        case 'return':
          return [];
        default:
          return assertNever(step.action);
      }
    });
    return [...new Set(found)];
  }

  /**
   * Returns the reasons for one definition, keyed by the id of the agent step. A tool has one reason under an empty
   * key.
   */
  #changesIn(ref: Ref): Map<string, string> {
    const [before, after] = this.#versions.map((version) => version.find(ref));
    const changes = this.#cache.get(refKey(ref)) ?? (before && after ? this.#compare(before, after) : new Map());
    this.#cache.set(refKey(ref), changes);
    return changes;
  }

  #compare(before: Definition, after: Definition): Map<string, string> {
    if (after.kind === 'tool') {
      const isChanged =
        compareFacets(definitionFacets(before), definitionFacets(after)).some(({ field }) =>
          IMPLEMENTATION_FACET.test(field),
        ) || changedCode(before as Tool, after, this.sides).length > 0;
      return new Map(isChanged ? [['', `${showRef(after)} runs something else, and the replay calls no tool`]] : []);
    }
    if (!allSteps(after).some(({ action }) => action.kind === 'agent')) return new Map();
    const [oldRequests, newRequests] = [
      modelRequestsOf(before as Routine, this.#versions[0]),
      modelRequestsOf(after, this.#versions[1]),
    ];
    const comparer = new TermComparer(() => true);
    const changed = [...newRequests].filter(
      ([id, request]) => !comparer.isEqual(oldRequests.get(id) ?? ABSENT, request),
    );
    return new Map(changed.map(([id]) => [id, changedRequestReason(after, id)]));
  }
}

function changedRequestReason(definition: Ref, id?: string): string {
  const agent = definition.kind === 'agent' ? showRef(definition) : `the agent \`${id}\` in ${showRef(definition)}`;
  return `${agent} has another model or reads something else, and the replay asks no model`;
}

function messagesSentBy({ textsSentToModels }: SimulationTrace, agent: StepSite): string {
  return canonicalJson([
    ...(textsSentToModels.get(siblingAddress(agent, modelStepOf(agent.definition, agent.step))) ?? []),
  ]);
}

/**
 * Returns a term (a symbolic value) for each agent step of a routine, which covers the model and all that is sent to
 * it.
 */
function modelRequestsOf(routine: Routine, version: CatalogVersion): Map<string, Term> {
  const { nodes } = buildFlow(routine, version);
  return new Map(
    nodes.flatMap((node): [string, Term][] => {
      const { id, action } = node.site.step;
      if (node.kind !== 'agent' || action.kind !== 'agent') return [];
      const models = [null, ...version.renames.environments.keys()].flatMap((environment) =>
        modelsTried(version.side.plan.settings, action.model, version.environmentName(environment)).map((model) => {
          const { api_key: _, ...terms } = modelTerms(model, version, environment);
          return objectTerm(Object.entries(terms));
        }),
      );
      const agentSettings = MODEL_REQUEST_KEYS.map((label) => node.settings.get(label)?.value ?? ABSENT);
      const offers = actionsIn(node, nodes)
        .filter(isOffer)
        .flatMap(({ settings, callee }) => [
          term(callee?.name ?? ''),
          ...['description', 'input', 'handoff'].map((label) => settings.get(label)?.value ?? ABSENT),
        ]);
      return [[id, term('question', [term('list', models), ...agentSettings, ...offers])]];
    }),
  );
}
