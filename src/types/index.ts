// The type system of expressions: types derived from JSON Schemas and from values, and the subtype relation between
// them.

export { annotationOf } from './constraints.ts';
export type { SchemaView } from './of-schema.ts';
export { typeOfSchema } from './of-schema.ts';
export { typeOfSamples, typeOfValue } from './of-value.ts';
export { type PathSegment, showPath, showType } from './show.ts';
export type { TypeMismatch } from './subtype.ts';
export { isSubtype, typeMismatches } from './subtype.ts';
export * from './type.ts';
export * from './union.ts';
