// A replay gives every model and tool its recorded answer, so it cannot show what they would answer after a change.
import type { StepSite } from '../../engine/run-event.ts';
import { canonical } from '../../expr/value.ts';
import { modelStepOf } from '../../plan/address.ts';
import type { Definition, Routine, Tool } from '../../plan/definition.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { allSteps } from '../../plan/walk.ts';
import { attemptsByAddress, type SimulationTrace, siblingAddress } from '../../testing/trace.ts';
import { definitionFacets } from '../diff/definition-facets.ts';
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

const OF_QUESTION = ['options', 'instructions', 'constraints', 'prompt', 'output', 'max_context'];
const OF_IMPLEMENTATION = /^(runs|http|command|mcp)\b/;

/** Finds the answers of a test or a run that may no longer be the ones it would get. */
export class StaleMockFinder {
  readonly #versions: [CatalogVersion, CatalogVersion];
  readonly #known = new Map<string, Map<string, string>>();

  constructor(private readonly sides: DiffSides) {
    const renames = new Renames(sides);
    this.#versions = [new CatalogVersion(sides.base, renames, true), new CatalogVersion(sides.head, renames, false)];
  }

  /** Each follows "not evaluated:". */
  reasons(before: SimulationTrace, after: SimulationTrace): string[] {
    const { calls } = this.sides.head;
    const [old, now] = [attemptsByAddress(before.events), attemptsByAddress(after.events)];
    const entered = new Set([...now.values()].map(([first]) => first && refKey(first.site.definition)));
    const found = [...now].flatMap(([address, starts]) => {
      const [first] = starts;
      if (!first) return [];
      const { definition, step } = first.site;
      if (step.action.kind === 'agent') {
        const isRetold = !after.halt && !before.halt && toldAt(before, first.site) !== toldAt(after, first.site);
        return this.#changesIn(definition).get(step.id) ?? (isRetold ? otherQuestion(definition, step.id) : []);
      }
      if (step.action.kind !== 'call' || entered.has(refKey(step.action.target))) return [];
      // A tool, or a call that is mocked as a whole, hides all that it would have reached.
      const reached = [step.action.target, ...calls.calleesOf(step.action.target)];
      const inputs = (some = starts): string => canonical(some.map(({ input }) => input));
      const agent =
        old.has(address) && inputs(old.get(address)) !== inputs() && reached.find(({ kind }) => kind === 'agent');
      return [
        ...reached.flatMap((ref) => [...this.#changesIn(ref).values()]),
        ...(agent ? [otherQuestion(agent)] : []),
      ];
    });
    return [...new Set(found)];
  }

  /** By the id of the agent's step. */
  #changesIn(ref: Ref): Map<string, string> {
    const [before, after] = this.#versions.map((version) => version.find(ref));
    const changes = this.#known.get(refKey(ref)) ?? (before && after ? this.#compare(before, after) : new Map());
    this.#known.set(refKey(ref), changes);
    return changes;
  }

  #compare(before: Definition, after: Definition): Map<string, string> {
    if (after.kind === 'tool') {
      const isChanged =
        compareFacets(definitionFacets(before), definitionFacets(after)).some(({ field }) =>
          OF_IMPLEMENTATION.test(field),
        ) || changedCode(before as Tool, after, this.sides).length > 0;
      return new Map(isChanged ? [['', `${showRef(after)} runs something else, and the replay calls no tool`]] : []);
    }
    if (!allSteps(after).some(({ action }) => action.kind === 'agent')) return new Map();
    const [was, is] = [questionsOf(before as Routine, this.#versions[0]), questionsOf(after, this.#versions[1])];
    const terms = new TermComparer(() => true);
    const changed = [...is].filter(([id, question]) => !terms.isEqual(was.get(id) ?? ABSENT, question));
    return new Map(changed.map(([id]) => [id, otherQuestion(after, id)]));
  }
}

function otherQuestion(definition: Ref, id?: string): string {
  const agent = definition.kind === 'agent' ? showRef(definition) : `the agent \`${id}\` in ${showRef(definition)}`;
  return `${agent} has another model or reads something else, and the replay asks no model`;
}

function toldAt({ told }: SimulationTrace, agent: StepSite): string {
  return canonical([...(told.get(siblingAddress(agent, modelStepOf(agent.definition, agent.step))) ?? [])]);
}

/** For each agent of a routine: who is asked, and all that it reads. */
function questionsOf(routine: Routine, version: CatalogVersion): Map<string, Term> {
  const { nodes } = buildFlow(routine, version);
  return new Map(
    nodes.flatMap((node): [string, Term][] => {
      const { id, action } = node.site.step;
      const model = node.kind === 'agent' && action.kind === 'agent' && version.side.plan.settings.models[action.model];
      if (!model) return [];
      const { api_key: _, ...who } = modelTerms(model, version);
      const own = OF_QUESTION.map((label) => node.settings.get(label)?.value ?? ABSENT);
      const offers = actionsIn(node, nodes)
        .filter(isOffer)
        .flatMap(({ settings, callee }) => [
          term(callee?.name ?? ''),
          ...['description', 'input'].map((label) => settings.get(label)?.value ?? ABSENT),
        ]);
      return [[id, term('question', [objectTerm(Object.entries(who)), ...own, ...offers])]];
    }),
  );
}
