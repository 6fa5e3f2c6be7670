// Writes the diagnostic for a key that the file format does not have, with a guess at what was meant.
import type { ErrorObject } from 'ajv';
import type { JsonObject } from '../../expr/value.ts';
import { KINDS } from '../../plan/reference.ts';
import { suggest } from '../../plan/suggest.ts';
import { listChoices, quoteJson } from '../../schema/messages.ts';
import { childPlace, keyPlace, type Place, type RawDiagnostic } from '../diagnostics/diagnostic.ts';

/** Maps the keys of other workflow tools to Tenon's. */
const SYNONYMS: Record<string, string> = {
  on: 'triggers',
  schedule: 'cron',
  tz: 'timezone',
  inputs: 'input',
  input_schema: 'input',
  inputSchema: 'input',
  parameters: 'input',
  outputs: 'output',
  output_schema: 'output',
  outputSchema: 'output',
  input: 'with',
  args: 'with',
  params: 'with',
  output: 'result',
  name: 'id',
  uses: 'tool',
  call: 'tool',
  when: 'if',
  condition: 'if',
  needs: 'after',
  depends_on: 'after',
  retries: 'retry',
  max_attempts: 'attempts',
  on_error: 'fallback',
  catch: 'fallback',
  loop: 'for_each',
  tasks: 'steps',
  body: 'json',
  variables: 'vars',
  system: 'instructions',
  system_prompt: 'instructions',
  max_iterations: 'max_turns',
  max_steps: 'max_turns',
  base_url: 'url',
  baseURL: 'url',
  endpoint: 'url',
  roles: 'approvers',
  result: 'output',
  returns: 'output',
};

/** Some keys of other tools have no counterpart. These hints say how a step does the same thing. */
const BRANCHING = 'To choose between steps, list them under `switch`, each with an `if` but the default.';
const FOREIGN_KEY_HINTS = new Map([
  ['then', 'A step with `if` does its own work: put the kind, such as `tool` or `steps`, beside the `if`.'],
  ...['else', 'elif', 'case', 'cases', 'default'].map((key) => [key, BRANCHING] as const),
  ['continue_on_error', 'To go on after a failure, write `fallback: { value: null }`.'],
  ['run', 'A step runs no code itself. Make a tool with `command` or `handler`, and call it with `tool`.'],
  ['description', 'A step has a `message` for people, and takes comments.'],
]);

export interface UnknownKey {
  diagnostic: RawDiagnostic;
  /** The key that was probably meant. Its absence is not reported as a second error. */
  meant?: string;
}

/**
 * Turns Ajv's error about an unknown key into a diagnostic. It returns undefined for an `x-` key, which users may add
 * freely.
 */
export function explainUnknownKey(error: ErrorObject, place: Place): UnknownKey | undefined {
  const key: string = error.params.additionalProperty;
  const { title, properties } = error.parentSchema as { title: string; properties: object };
  const at = keyPlace(childPlace(place, key));
  const name = quoteJson(key).slice(1, -1);
  if (/^x[-_]/i.test(key) && suggest(key, ['x-sensitive'])) {
    const message = `\`${name}\` marks nothing here.`;
    return {
      diagnostic: { code: 'misplaced-key', at, message, hint: 'Write `x-sensitive: true` on a field of a schema.' },
    };
  }
  if (key.startsWith('x-')) return undefined;

  const known = Object.keys(properties);
  const guess = known.find((one) => one === SYNONYMS[key]) ?? suggest(key, known);
  const meant = guess !== undefined && !Object.hasOwn(error.data as object, guess) ? guess : undefined;
  const message = `Unknown key \`${name}\` in ${title.includes(' ') ? title : `\`${title}\``}.`;
  const foreignHint = title === 'a step' && !meant ? FOREIGN_KEY_HINTS.get(key.replaceAll('-', '_')) : undefined;
  const step = error.data as JsonObject;
  if (title === 'a step' && !meant && !step.with && KINDS.some((kind) => kind in step)) {
    const hint = foreignHint ?? 'If it is an argument, indent it under `with:`.';
    return { diagnostic: { code: 'unknown-key', at, message, hint }, meant: 'with' };
  }
  const hint = meant ? `Did you mean \`${meant}\`?` : (foreignHint ?? hintFor(key, known, place));
  return { diagnostic: { code: 'unknown-key', at, message, hint, replacement: meant }, meant };
}

function hintFor(key: string, known: string[], { path }: Place): string {
  const isDefinition = path.length === 0 && known.includes('deprecated');
  if (isDefinition && ['name', 'id'].includes(key)) return "A definition takes its name from its file's name.";
  if (isDefinition && ['kind', 'type'].includes(key)) return 'A definition takes its kind from its folder.';
  if (isDefinition && key === 'version') return 'Versions are commits in git. A replacement is a new file.';
  if (['wait', 'approval'].includes(path.at(-1) as string) && ['timeout', 'retry', 'fallback', 'if'].includes(key))
    return `\`${key}\` belongs to the step: put it beside \`${path.at(-1)}\`, not under it.`;
  if (known.includes('options') && /^(temperature|top_p|seed)$/.test(key)) return 'Put it under `options`.';
  if (known.includes('arm')) return `The result goes under \`output\`. A mock takes ${listChoices(known)}.`;
  const [before, after] = key.split(/:(.+)/);
  if (after && known.includes(before as string)) return `Put a space after the colon: \`${before}: ${after}\`.`;
  return `${known.length <= 12 ? `Expected ${listChoices(known)}.` : 'Check its indentation.'} Keys of your own start with \`x-\`.`;
}
