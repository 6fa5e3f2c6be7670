import type { Compilation } from '../compiler/compile.ts';
import { originOf } from '../compiler/packs/pack.ts';
import type { Definition } from '../plan/definition.ts';
import { type DefinitionHeading, headingOf } from '../plan/overview.ts';

/** What `list` and `describe` both say of a definition. */
export interface DefinitionListing extends DefinitionHeading {
  file: string;
  pack?: string;
}

export function listingOf(definition: Definition, compilation: Compilation): DefinitionListing {
  return { ...headingOf(definition), ...originOf(definition, compilation) };
}
