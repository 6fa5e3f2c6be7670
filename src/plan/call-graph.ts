import { addToGroup } from './collections.ts';
import type { Definition } from './definition.ts';
import { type Ref, refKey } from './reference.ts';
import type { Step } from './step.ts';
import { allSteps } from './walk.ts';

/** A call, or a skill's `extends`. */
export interface DefinitionUse {
  caller: Definition;
  target: Ref;
  step?: Step;
}

export interface StepCall extends DefinitionUse {
  step: Step;
}

/** A definition that another one calls or is called by. */
export interface ReachedDefinition extends Ref {
  /** Its neighbour on a shortest way back to where the search began. Absent where the call is direct. */
  via?: Ref;
}

/** Every call that a definition makes, in fallbacks, undos and disabled steps too, in the order written. */
export function callsOf(caller: Definition): StepCall[] {
  return allSteps(caller).flatMap((step) =>
    step.action.kind === 'call' ? [{ caller, step, target: step.action.target }] : [],
  );
}

/** All that must be there for a definition to be valid: its callees, its base, its successor and its allowed callers. */
export function definitionsNamedBy(definition: Definition): Ref[] {
  const { kind, deprecated } = definition;
  return [
    ...callsOf(definition).map(({ target }) => target),
    ...(definition.kind === 'skill' && definition.extends ? [definition.extends] : []),
    ...(deprecated?.use === undefined ? [] : [{ kind, name: deprecated.use }]),
    ...(deprecated?.allow ?? []),
  ];
}

/** Who calls whom. Cycles and calls of what does not exist do it no harm. */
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

  /** All that call or extend any of these, directly or not, nearest first. */
  callersOf(...refs: Ref[]): ReachedDefinition[] {
    return breadthFirstSearch(refs, (ref) => this.usesOf(ref).map(({ caller }) => caller));
  }

  /** All that any of these call, directly or not, nearest first. */
  calleesOf(...refs: Ref[]): ReachedDefinition[] {
    return breadthFirstSearch(refs, (ref) => this.callsFrom(ref).map((call) => call.target));
  }
}

function breadthFirstSearch(starts: Ref[], neighboursOf: (ref: Ref) => Ref[]): ReachedDefinition[] {
  const found = new Map<string, ReachedDefinition>();
  const visit = (from: Ref, via?: Ref): void => {
    for (const { kind, name } of neighboursOf(from)) {
      const key = refKey({ kind, name });
      if (!found.has(key)) found.set(key, via ? { kind, name, via } : { kind, name });
    }
  };
  for (const start of starts) visit(start);
  // A map's iterator also yields what is added meanwhile.
  for (const { kind, name } of found.values()) visit({ kind, name }, { kind, name });
  return [...found.values()];
}
