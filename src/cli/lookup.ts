import type { Compilation } from '../compiler/compile.ts';
import { originOf } from '../compiler/packs/pack.ts';
import type { Definition } from '../plan/definition.ts';
import { type DefinitionHeading, headingOf } from '../plan/overview.ts';
import type { Plan } from '../plan/plan.ts';
import { KINDS, type Kind, type Ref } from '../plan/reference.ts';
import { suggest } from '../plan/suggest.ts';
import { UserError } from '../plan/user-error.ts';
import { findTarget } from '../runtime/admission.ts';

/** A kind as typed on the command line, where `tools` will do for `tool`. */
export function parseKind(word: string): Kind {
  const kind = KINDS.find((candidate) => word === candidate || word === `${candidate}s`);
  if (!kind) throw new UserError(`There is no kind "${word}". The kinds are: ${KINDS.join(', ')}.`);
  return kind;
}

/** The definition that `KIND NAME` names, or `NAME` alone as in `run`. */
export function definitionFromArguments(plan: Plan, [first = '', second]: string[]): Definition {
  if (second === undefined) return findTarget(plan, first.normalize('NFC'), undefined);
  return requireDefinition(plan, { kind: parseKind(first), name: second.normalize('NFC') });
}

/** The definition that the command line names. */
export function requireDefinition(plan: Plan, { kind, name }: Ref): Definition {
  const found = plan.find({ kind, name });
  if (found) return found;
  const all = plan.definitions();
  const near = suggest(
    name,
    all.flatMap((other) => (other.kind === kind ? [other.name] : [])),
  );
  const meant = all.find((other) => other.name === name) ?? (near && { kind, name: near });
  throw new UserError(`There is no ${kind} "${name}".${meant ? ` Did you mean ${meant.kind} ${meant.name}?` : ''}`);
}

/** What `list` and `describe` both say of a definition. */
export interface DefinitionListing extends DefinitionHeading {
  file: string;
  pack?: string;
}

export function listingOf(definition: Definition, compilation: Compilation): DefinitionListing {
  return { ...headingOf(definition), ...originOf(definition, compilation) };
}
