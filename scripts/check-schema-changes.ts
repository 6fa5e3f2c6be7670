// Classifies real schema changes as breaking or not, for inputs and for outputs, and checks each verdict with plain Ajv.
// Usage: tsx scripts/check-schema-changes.ts FOLDER [--verbose]   (each line of its .jsonl files has id, before and after)
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json, JsonObject } from '../src/expr/value.ts';
import { judgeChange } from './schema-changes/judge.ts';

const VALUES_PER_SEARCH = 2000;
const MAX_UNDECIDED_SHARE = 0.05;
const [folder, verbose] = process.argv.slice(2);
if (!folder) throw new Error('Give the folder of schema changes.');

const pairs: { id: string; before: JsonObject; after: JsonObject }[] = readdirSync(folder)
  .filter((name) => name.endsWith('.jsonl'))
  .flatMap((name) => readFileSync(join(folder, name), 'utf8').trim().split('\n'))
  .map((line) => JSON.parse(line));

const show = (value: Json | undefined): string => (value === undefined ? '' : JSON.stringify(value).slice(0, 200));
let passed = pairs.length > 0;
const table: Record<string, Record<string, number>> = {};
for (const direction of ['input', 'output'] as const) {
  const results = pairs.map(({ id, before, after }) => {
    const result = judgeChange(direction, before, after, VALUES_PER_SEARCH);
    for (const { level, field, message, example } of verbose ? result.verdicts : [])
      console.log(`${direction} ${id}: ${level}: ${field} ${message} ${show(example)}`);
    for (const value of result.refuted) console.log(`WRONG EXAMPLE ${direction} ${id}: ${show(value)}`);
    for (const value of result.contradictions.slice(0, 1)) console.log(`MISSED ${direction} ${id}: ${show(value)}`);
    return result;
  });
  const sum = (amount: (result: (typeof results)[number]) => number | boolean): number =>
    results.reduce((total, result) => total + Number(amount(result)), 0);
  const counts = {
    pairs: pairs.length,
    'not breaking': sum(({ level }) => level === 'compatible'),
    breaking: sum(({ level }) => level === 'breaking'),
    'breaking, with an example': sum(({ examples }) => examples > 0),
    undecided: sum(({ level }) => level === 'possibly-breaking'),
    examples: sum(({ examples }) => examples),
    'examples that Ajv refutes': sum(({ refuted }) => refuted.length),
    'valid values searched': sum(({ searched }) => searched),
    'searches with no valid value': sum(({ level, searched }) => level === 'compatible' && searched === 0),
    contradictions: sum(({ contradictions }) => contradictions.length),
  };
  for (const [row, amount] of Object.entries(counts)) table[row] = { ...table[row], [direction]: amount };
  passed &&= counts['examples that Ajv refutes'] + counts.contradictions === 0;
  passed &&= counts.undecided < pairs.length * MAX_UNDECIDED_SHARE;
}
console.table(table);
process.exitCode = passed ? 0 : 1;
