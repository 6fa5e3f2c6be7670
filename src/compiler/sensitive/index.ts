import { showBriefly } from '../../expr/show.ts';
import type { Ref } from '../../plan/reference.ts';
import type { Step } from '../../plan/step.ts';
import { SENSITIVE_KEYWORD } from '../../sensitive/subschemas.ts';
import type { ExpressionRole, ProvenanceHop } from '../../sensitive/taint.ts';
import { childPlace, keyPlace, type Place, type RawDiagnostic } from '../diagnostics/finding.ts';
import type { CatalogRule } from '../draft.ts';
import type { Origins } from '../origins.ts';
import { checkRunKeys } from './keys.ts';
import { findLeaks, type Leak } from './leaks.ts';

/** Of a longer path, this many hops are shown at each end. */
const AT_EACH_END = 25;

/** The `sensitive-leak` gate. */
export const checkSensitive: CatalogRule = ({ plan, origins }, report) => {
  if (!origins.hasMarks) return;
  checkRunKeys({ plan, origins }, report);
  for (const leak of findLeaks(plan)) report(toDiagnostic(leak, origins));
};

function toDiagnostic({ mark, hops, blamed }: Leak, origins: Origins): RawDiagnostic {
  const { definition: tool } = hops.at(-1) as ProvenanceHop;
  const related = hops.map((hop) => ({ at: placeOf(hop, origins), message: describeHop(hop) }));
  const route = hops.flatMap(routeNames).filter((name, at, all) => name !== all[at - 1]);
  const shown = shortened(related, ({ at }, count) => ({ at, message: `It goes on from here through ${count} hops.` }));
  return {
    code: 'sensitive-leak',
    at: placeOf(blamed, origins),
    message: `Sensitive data reaches the public tool \`${tool.name}\`: ${shortened(route, () => '…').join(' → ')}.`,
    related: [
      {
        at: keyPlace(childPlace(origins.ofSensitiveMark(mark), SENSITIVE_KEYWORD)),
        message: 'It is marked sensitive here.',
      },
      ...shown,
    ],
    hint:
      blamed.type === 'exposed'
        ? 'A public tool cannot take sensitive input. Remove the mark from its `input`, or remove `audience: public`.'
        : 'Pass only what may be public. To publish a value on purpose, wrap it in `reveal(…)`, or put `x-sensitive: false` on the output field that it comes from.',
  };
}

function shortened<T>(all: T[], gap: (first: T, count: number) => T): T[] {
  const count = all.length - 2 * AT_EACH_END;
  return count > 1 ? all.toSpliced(AT_EACH_END, count, gap(all[AT_EACH_END] as T, count)) : all;
}

function placeOf(hop: ProvenanceHop, origins: Origins): Place {
  if (hop.type === 'read') return origins.of(hop.expr);
  if ('step' in hop) return origins.of(hop.step);
  const top = origins.of(hop.definition);
  if (hop.type === 'exposed') return childPlace(top, 'audience');
  return hop.definition.output === undefined ? top : keyPlace(childPlace(top, 'output'));
}

const named = ({ kind, name }: Ref): string => `${kind} \`${name}\``;
const calleeOf = (step: Step | undefined): Ref | undefined =>
  step?.action.kind === 'call' ? step.action.target : undefined;

function agentOf({ definition, step }: { definition: Ref; step: Step }): string {
  return definition.kind === 'agent' ? named(definition) : `agent \`${step.id}\``;
}

function routeNames(hop: ProvenanceHop): string[] {
  if (hop.type === 'chosen') return [named(calleeOf(hop.step) as Ref)];
  if (hop.type === 'seen') return [agentOf(hop)];
  if (hop.type !== 'read') return [named(hop.definition)];
  const callee = hop.use === 'with' ? calleeOf(hop.step) : undefined;
  return [`\`${showBriefly(hop.expr)}\``, ...(callee ? [named(callee)] : [])];
}

const USES: Record<ExpressionRole, string> = {
  with: 'passes on',
  value: 'computes its value from',
  result: 'makes its result from',
  for_each: 'takes its items from',
  from: 'starts its rounds from',
  message: 'makes its message from',
  prompt: 'tells its model',
  lock: 'names its lock from',
  key: "makes an event's key from",
};

function describeHop(hop: ProvenanceHop): string {
  const definition = named(hop.definition);
  switch (hop.type) {
    case 'read': {
      const callee = hop.use === 'with' ? calleeOf(hop.step) : undefined;
      const stepless = hop.use === 'with' ? `A trigger of ${definition}` : `The ${definition}`;
      const who = hop.step ? `Step \`${hop.step.id}\` of ${definition}` : stepless;
      const what = `\`${showBriefly(hop.expr)}\``;
      return callee ? `${who} passes ${what} to ${named(callee)}.` : `${who} ${USES[hop.use]} ${what}.`;
    }
    case 'seen':
      return `The model of ${agentOf(hop)} sees it.`;
    case 'chosen':
      return `The model may pass it to ${named(calleeOf(hop.step) as Ref)}.`;
    case 'through':
      return `The output of ${definition} is sensitive because its input is.`;
    case 'failure':
      return `An error of ${definition} may quote it.`;
    case 'exposed':
      return `The ${definition} is public.`;
  }
}
