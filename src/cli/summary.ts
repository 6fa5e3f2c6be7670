import type { Compilation } from '../compiler/compile.ts';
import { originOf } from '../compiler/packs/pack.ts';
import type { Definition } from '../plan/definition.ts';
import { type Heading, headingOf } from '../plan/facts.ts';

/** What `list` and `describe` both say of a definition. */
export interface DefinitionListing extends Heading {
  file: string;
  pack?: string;
}

export function listingOf(definition: Definition, compilation: Compilation): DefinitionListing {
  return { ...headingOf(definition), ...originOf(definition, compilation) };
}
