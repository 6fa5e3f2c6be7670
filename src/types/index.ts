export { annotationOf } from './annotation.ts';
export type { SchemaView } from './containers.ts';
export type { TypeMismatch } from './mismatch.ts';
export { typeOfSchema } from './of-schema.ts';
export { typeOfSamples, typeOfValue } from './of-value.ts';
export { type PathSegment, showPath, showType } from './show.ts';
export { isSubtype, typeMismatches } from './subtype.ts';
export * from './type.ts';
export * from './union.ts';
