// Which definitions call or extend which others.
import { addToGroup } from './collections.ts';
import type { Definition } from './definition.ts';
import { type Ref, refKey } from './reference.ts';
import type { Step } from './step.ts';
import { allSteps } from './walk.ts';

/** A reference from one definition to another: a call, or a skill's `extends`, which has no `step`. */
export interface DefinitionUse {
  caller: Definition;
  target: Ref;
  step?: Step;
}

export interface StepCall extends DefinitionUse {
  step: Step;
}

/** A definition that a search of the call graph reached. */
export interface ReachedDefinition extends Ref {
  /** The previous definition on a shortest path from the start of the search. It is absent for a direct call. */
  via?: Ref;
}

/** Every call in a definition, in the order written, including those in fallbacks, undos and disabled steps. */
export function callsOf(caller: Definition): StepCall[] {
  return allSteps(caller).flatMap((step) =>
    step.action.kind === 'call' ? [{ caller, step, target: step.action.target }] : [],
  );
}

/**
 * The definitions that must exist for this one to be valid: its callees, its base skill, its replacement and the
 * callers that its deprecation allows.
 */
export function definitionsNamedBy(definition: Definition): Ref[] {
  const { kind, deprecated } = definition;
  return [
    ...callsOf(definition).map(({ target }) => target),
    ...(definition.kind === 'skill' && definition.extends ? [definition.extends] : []),
    ...(deprecated?.use === undefined ? [] : [{ kind, name: deprecated.use }]),
    ...(deprecated?.allow ?? []),
  ];
}

/** The calls between definitions. It tolerates cycles, and calls to definitions that do not exist. */
export class CallGraph {
  readonly #from = new Map<string, StepCall[]>();
  readonly #to = new Map<string, StepCall[]>();
  readonly #extensions = new Map<string, DefinitionUse[]>();

  constructor(definitions: Definition[]) {
    for (const definition of definitions) {
      if (definition.kind === 'skill' && definition.extends) {
        const target = definition.extends;
        this.#extensions.set(refKey(target), [
          ...(this.#extensions.get(refKey(target)) ?? []),
          { caller: definition, target },
        ]);
      }
      const calls = callsOf(definition);
      this.#from.set(refKey(definition), calls);
      for (const call of calls) addToGroup(this.#to, refKey(call.target), call);
    }
  }

  callsFrom(ref: Ref): StepCall[] {
    return this.#from.get(refKey(ref)) ?? [];
  }

  callsTo(ref: Ref): StepCall[] {
    return this.#to.get(refKey(ref)) ?? [];
  }

  usesOf(ref: Ref): DefinitionUse[] {
    return [...this.callsTo(ref), ...(this.#extensions.get(refKey(ref)) ?? [])];
  }

  /** The definitions that call or extend any of these, directly or indirectly, nearest first. */
  callersOf(...refs: Ref[]): ReachedDefinition[] {
    return breadthFirstSearch(refs, (ref) => this.usesOf(ref).map(({ caller }) => caller));
  }

  /** The definitions that any of these call, directly or indirectly, nearest first. */
  calleesOf(...refs: Ref[]): ReachedDefinition[] {
    return breadthFirstSearch(refs, (ref) => this.callsFrom(ref).map((call) => call.target));
  }
}

/** Finds the definitions that are reachable from `starts`, and how each was reached. */
function breadthFirstSearch(starts: Ref[], neighboursOf: (ref: Ref) => Ref[]): ReachedDefinition[] {
  const found = new Map<string, ReachedDefinition>();
  const visit = (from: Ref, via?: Ref): void => {
    for (const { kind, name } of neighboursOf(from)) {
      const key = refKey({ kind, name });
      if (!found.has(key)) found.set(key, via ? { kind, name, via } : { kind, name });
    }
  };
  for (const start of starts) visit(start);
  // Iterating over a map also visits the entries that are added during the loop.
  for (const { kind, name } of found.values()) visit({ kind, name }, { kind, name });
  return [...found.values()];
}
