// The TypeScript compiler, as ts-morph ships it. Only `tenon import handler` needs its 14 MB, so the package stores this
// module compressed (see scripts/packed.ts).
export { Project, ts } from 'ts-morph';
