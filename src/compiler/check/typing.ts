import type { Definition } from '../../plan/definition.ts';
import type { Ref, Schema } from '../../plan/reference.ts';
import { ERROR, type SchemaView, type Type, typeOfSchema, UNKNOWN } from '../../types/index.ts';
import type { Origins } from '../origins.ts';
import type { ExpressionContext } from './expression/index.ts';

/** The contract of each definition. What is broken or does not exist has the type `error`. */
export interface CatalogTypes {
  /** What a caller may pass. */
  inputOf(ref: Ref): Type;
  /** What a caller gets: the type of `output`, or for a workflow or skill without one, of its results. */
  outputOf(ref: Ref): Type;
  /** Checks a definition again, or else tenon.yaml, to tell the type of each part of its expressions. */
  trace(definition: Definition | undefined, onNode: ExpressionContext['onNode']): void;
}

export function declaredType(schema: Schema | undefined, view: SchemaView, origins: Origins): Type {
  if (schema === undefined) return UNKNOWN;
  return origins.isBroken(schema) ? ERROR : typeOfSchema(schema, view);
}
