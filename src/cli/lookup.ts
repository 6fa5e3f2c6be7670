// Finds the definition that a command line names, and gives the fields that `list` and `describe` show for it.
import type { Compilation } from '../compiler/index.ts';
import { originOf } from '../compiler/index.ts';
import type { Definition } from '../plan/definition.ts';
import { type DefinitionHeading, headingOf } from '../plan/overview.ts';
import type { Plan } from '../plan/plan.ts';
import { KINDS, type Kind, type Ref } from '../plan/reference.ts';
import { suggest } from '../plan/suggest.ts';
import { UserError } from '../plan/user-error.ts';
import { findRunTarget } from '../runtime/core/validation.ts';

/** Parses a kind of definition as typed on the command line. The plural works too: `tools` means `tool`. */
export function parseKind(word: string): Kind {
  const kind = KINDS.find((candidate) => word === candidate || word === `${candidate}s`);
  if (!kind) throw new UserError(`There is no kind "${word}". The kinds are: ${KINDS.join(', ')}.`);
  return kind;
}

/** Finds the definition that the arguments name. They are `KIND NAME`, or just `NAME` as for `run`. */
export function definitionFromArguments(plan: Plan, [first = '', second]: string[]): Definition {
  if (second === undefined) return findRunTarget(plan, first.normalize('NFC'), undefined);
  return requireDefinition(plan, { kind: parseKind(first), name: second.normalize('NFC') });
}

/** Finds a definition by kind and name. If there is none, the error suggests a similar one. */
export function requireDefinition(plan: Plan, { kind, name }: Ref): Definition {
  const found = plan.find({ kind, name });
  if (found) return found;
  const all = plan.definitions();
  const similarName = suggest(
    name,
    all.flatMap((other) => (other.kind === kind ? [other.name] : [])),
  );
  const suggestion = all.find((other) => other.name === name) ?? (similarName && { kind, name: similarName });
  throw new UserError(
    `There is no ${kind} "${name}".${suggestion ? ` Did you mean ${suggestion.kind} ${suggestion.name}?` : ''}`,
  );
}

/** The fields of a definition that both `list` and `describe` print. */
export interface DefinitionListing extends DefinitionHeading {
  file: string;
  pack?: string;
}

export function listingOf(definition: Definition, compilation: Compilation): DefinitionListing {
  return { ...headingOf(definition), ...originOf(definition, compilation) };
}
