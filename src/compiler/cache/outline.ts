// What is kept of a valid catalog, so that after an edit only the definitions that it bears on are checked again.
import { hash } from 'node:crypto';
import { definitionsNamedBy } from '../../plan/call-graph.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { policyCovers } from '../../plan/settings.ts';
import { eventSentBy, triggersOf } from '../../plan/trigger.ts';
import type { Compilation } from '../compile.ts';
import { CODE_CODES } from '../diagnostics/codes/code.ts';
import { plainRetriesOf } from '../failures/index.ts';
import { variablesOf } from '../link/variables.ts';
import { globToPattern } from '../lower/policies.ts';
import { originOf } from '../packs/pack.ts';

/** One definition with its tests. */
export interface Part {
  /** All that was read for it. */
  files: string[];
  /** The definitions that it names, by `refKey`. */
  needs: string[];
  /** A hash of what of it can matter to definitions that do not name it, to the settings or to the lock. */
  face?: string;
}

export interface Outline {
  /** By `refKey`. */
  parts: Record<string, Part>;
  /** The parts without which the settings, or a wait for an event, cannot be judged. */
  always: string[];
  /** The files of parts that were read for something else too, such as the lock. */
  shared: string[];
  /** The files with a warning. */
  warned: string[];
}

/** Undefined if the catalog has a finding that only a whole compilation would give again. */
export function outlineOf(compilation: Compilation, reread: Set<string>): Outline | undefined {
  const { ok, diagnostics, plan, filesRead } = compilation;
  if (!ok || diagnostics.some(({ code }) => Object.hasOwn(CODE_CODES, code))) return undefined;
  const parts = partsOf(compilation);
  const isPacked = (one: Definition): boolean => one.kind === 'workflow' && !!originOf(one, compilation).pack;
  const always = [...plan.definitions().filter((one) => sendsEvents(one) || isPacked(one)), ...witnessesOf(plan)];
  const owned = new Set(Object.values(parts).flatMap(({ files }) => files));
  const others = [...filesRead].flatMap(([work, files]) => (/^(lower|tests) /.test(work) ? [] : [...files]));
  const shared = [...new Set([...others, ...reread])].filter((file) => owned.has(file));
  return { parts, always: always.map(refKey), shared, warned: diagnostics.map(({ file }) => file) };
}

export function partsOf({ plan, origins, discovery, filesRead }: Compilation): Record<string, Part> {
  const parts: Record<string, Part> = {};
  for (const definition of plan.definitions()) {
    const face = origins.isBroken(definition) ? undefined : faceOf(definition);
    parts[refKey(definition)] = { files: [], needs: [...new Set(definitionsNamedBy(definition).map(refKey))], face };
  }
  const note = (ref: Ref, work: string): unknown => parts[refKey(ref)]?.files.push(...(filesRead.get(work) ?? []));
  for (const one of discovery.definitions) note(one, `lower ${one.file}`);
  for (const one of discovery.tests) note(one, `tests ${one.file}`);
  return parts;
}

function faceOf(one: Definition): string {
  // Whether such a retry has anything to do depends on the handlers' code, which only a whole compilation reads.
  const retried = plainRetriesOf(one).map(({ tools }) => tools);
  const variables = variablesOf(one);
  if (one.kind !== 'tool') {
    if (sendsEvents(one)) return digestOf(one);
    return retried.length + variables.flat().length > 0 ? digestOf([retried, variables]) : '';
  }
  return digestOf([
    retried,
    variables,
    one.idempotent,
    one.effect,
    one.deprecated?.use,
    one.files,
    one.implementation.via === 'http' || one.implementation,
  ]);
}

const digestOf = (value: unknown): string => hash('sha256', JSON.stringify(value), 'base64');
const sendsEvents = (one: Definition): boolean => triggersOf(one).some((trigger) => eventSentBy(trigger) !== undefined);

/** For each policy a tool that it covers, one for each of its names, and those that pass it on to a successor. */
function witnessesOf(plan: Plan): Ref[] {
  const tools = plan.definitions().filter((definition) => definition.kind === 'tool');
  return plan.settings.policies.flatMap((policy) => {
    const covered = tools.filter((tool) => policyCovers(policy, tool));
    const patterns = (policy.tools?.written ?? []).map((glob) => new RegExp(globToPattern(glob)));
    const named = patterns.flatMap((pattern) => tools.find(({ name }) => pattern.test(name)) ?? []);
    return [...named, ...covered.filter(({ deprecated }, index) => index === 0 || deprecated?.use !== undefined)];
  });
}
