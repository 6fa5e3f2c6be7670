// One file of an OpenAPI description as plain JSON.
import { parseYaml } from '../../compiler/index.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { showJsonPath } from '../../schema/messages.ts';
import { childOf, type JsonPath } from '../../schema/pointer.ts';
import type { Omission } from '../omission.ts';
import { refuseProblem } from '../source-file.ts';

/** Keys that no tool loses anything by: a bound that cannot be read lies beyond what a value can be. */
const DISPENSABLE = /^(examples?|default|info|x-.*|(exclusiveM|m)(in|ax)imum)$/;

export function parseFile(path: string, text: string, omissions: Omission[]): Json {
  const json = asJson(text);
  if (json !== undefined) return json;
  const { value, problems, invalidPaths: damaged } = parseYaml(text);
  const fatal = problems.find(({ code }) => value === undefined || code !== 'ambiguous-yaml');
  if (fatal) refuseProblem(path, text, fatal);
  // Other people's documents are full of values such as 9223372036854775807 and 007, which a catalog would refuse.
  for (const place of damaged) {
    const keyed: JsonPath = place.slice(0, place.findLastIndex((step) => typeof step === 'string') + 1);
    const holder = keyed.slice(0, -1).reduce(childOf, value);
    const key = String(keyed.at(-1));
    if (!isObject(holder) || !Object.hasOwn(holder, key)) continue;
    delete holder[key];
    if (keyed.some((step, at) => DISPENSABLE.test(String(step)) && keyed[at - 1] !== 'properties')) continue;
    omissions.push({
      at: `${path}: ${showJsonPath(keyed)}`,
      reason: 'YAML does not read it as it is written; quote it',
    });
  }
  return value ?? null;
}

/** Large descriptions tend to be JSON, which Node reads far faster. The YAML parser places a mistake in it. */
function asJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
