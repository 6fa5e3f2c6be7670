import type { Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { conform } from '../../schema/conform.ts';
import { showPath, type Type, typeOfSchema } from '../../types/index.ts';
import { type Direction, type Doubt, isCertain } from './doubt.ts';
import { meaningOf } from './meaning.ts';
import { fits } from './members.ts';
import { notesOf } from './notes.ts';
import { doubtsOf, doubtsOfInferred } from './refine.ts';
import { witnessOf } from './witness.ts';
import { messageOf } from './wording.ts';

export type { Direction } from './doubt.ts';

/** An input or an output. `type` counts where no schema is written. */
export interface Contract {
  schema?: Schema;
  type: Type;
}

export interface Verdict {
  level: 'breaking' | 'possibly-breaking' | 'compatible';
  /** Such as `to.lines[].sku`; empty for the whole value. */
  field: string;
  /** What changed, in words that follow the field's name. */
  message: string;
  /** A whole input that only the old schema takes, or a whole output that only the new one allows. */
  example?: Json;
}

/** What a change to an input or an output means for its callers. Nothing, if it changes only descriptions. */
export function compareContract(direction: Direction, before: Contract, after: Contract): Verdict[] {
  const [old, current] = [before, after].map(({ schema }) =>
    schema === undefined ? undefined : meaningOf(schema, schema),
  );
  if (old !== undefined && old === current) return [];
  const typeOf = ({ schema, type }: Contract): Type =>
    schema === undefined ? type : typeOfSchema(schema, direction === 'input' ? 'passed' : 'read');
  const takes = ({ schema, type }: Contract, value: Json): boolean =>
    schema === undefined ? fits(type, value) : conform(schema, value).ok;
  const [source, target] = direction === 'input' ? [before, after] : [after, before];

  const [given, wanted] = [typeOf(source), typeOf(target)];
  const isInferred = direction === 'output' && before.schema === undefined;
  const doubts = isInferred ? doubtsOfInferred(given, wanted) : doubtsOf(direction, given, wanted);
  const breaks = doubts.map((doubt): Verdict => {
    const example = witnessOf(doubt, given, (value) => takes(source, value) && !takes(target, value));
    const level = example !== undefined || isCertain(doubt) ? 'breaking' : 'possibly-breaking';
    const verdict: Verdict = { level, field: fieldOf(doubt), message: messageOf(direction, doubt) };
    return example === undefined ? verdict : { ...verdict, example };
  });

  // What would break if values flowed the other way is what this change loosens.
  const opposite = direction === 'input' ? 'output' : 'input';
  const loosened = (isInferred || after.schema === undefined ? [] : doubtsOf(opposite, wanted, given))
    .filter(({ rule, problem }) => (rule ? rule.demand : problem !== 'missing'))
    .map((doubt) => ({ field: fieldOf(doubt), message: messageOf(opposite, doubt) }));
  const noted = notesOf(typeOf(before), typeOf(after)).map(({ path, message }) => ({ field: showPath(path), message }));
  const broken = new Set(breaks.map(({ field }) => field));
  const harmless = [...loosened, ...noted].filter(({ field }) => !broken.has(field));
  return [...breaks, ...harmless.map((note): Verdict => ({ level: 'compatible', ...note }))];
}

/** A demand that an object have no other fields is made of the object. */
function fieldOf({ path, rule, expected }: Doubt): string {
  return showPath(rule?.demand && expected.kind === 'never' ? path.slice(0, -1) : path);
}
