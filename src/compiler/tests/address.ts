// Resolves the step addresses in tests, such as `lookup` or `enrich/lookup` for a step inside a called definition.
import { calleeOf, modelStepsOf, splitAddress, stepNamed, stepsById } from '../../plan/address.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Step } from '../../plan/step.ts';
import { suggest } from '../../plan/suggest.ts';
import { listChoices } from '../../schema/messages.ts';
import { type Place, type Reporter, type Suggestion, suggestReplacement } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';

/**
 * Returns the step that a test names. If there is none, it reports that, unless an error in a definition may be the
 * reason.
 */
export function requireStep(
  { plan, origins }: DraftPlan,
  root: Definition,
  address: string,
  at: Place,
  report: Reporter,
): Step | undefined {
  let definition = root;
  let prefix = '';
  for (;;) {
    const [id, rest] = splitAddress(definition, address.slice(prefix.length));
    const step = stepNamed(definition, id);
    if (!step) {
      if (origins.isBroken(definition)) return undefined;
      const message = `The ${definition.kind} ${definition.name} has no step \`${id}\`.`;
      const meant = suggestStep(plan, definition, id);
      const replacement = meant && prefix + meant + address.slice(prefix.length + id.length);
      report({ code: 'unknown-step', at, message, ...suggestOrListSteps(definition, replacement) });
      return undefined;
    }
    if (rest === undefined) return step;
    const callee = calleeOf(plan, step);
    if (!callee || !('body' in callee)) {
      if (origins.isBroken(step.action) || (step.action.kind === 'call' && !callee)) return undefined;
      const message = `\`${id}\` calls no workflow or skill, so \`/\` leads nowhere from it.`;
      const inner = rest.split('/')[0] as string;
      const meant = [`${id}.${inner}`, inner].find((other) => stepsById(definition).has(other));
      const replacement = meant && prefix + meant + rest.slice(inner.length);
      report({ code: 'unknown-step', at, message, ...suggestOrListSteps(definition, replacement) });
      return undefined;
    }
    definition = callee;
    prefix += `${id}/`;
  }
}

function idsOf(definition: Definition): string[] {
  return [...stepsById(definition).keys(), ...modelStepsOf(definition).map(({ id }) => id)];
}

/**
 * Guesses which step was meant. Besides typos, it recognizes the name of what a step calls, and a step inside a call
 * whose address lacks the calling step.
 */
function suggestStep(plan: Plan, definition: Definition, id: string): string | undefined {
  const steps = [...stepsById(definition).values()];
  const [inside] = steps.flatMap((step) => {
    const callee = calleeOf(plan, step);
    const inner = callee && (stepNamed(callee, id) ? id : callerOf(callee, id));
    return inner ? `${step.id}/${inner}` : [];
  });
  const ids = idsOf(definition);
  const inPlace = ids.find((other) => other.endsWith(`/${id}`)) ?? ids.find((other) => id.endsWith(`/${other}`));
  return callerOf(definition, id) ?? inside ?? inPlace ?? suggest(id, ids);
}

function callerOf(definition: Definition, name: string): string | undefined {
  return [...stepsById(definition).values()].find(({ action }) => action.kind === 'call' && action.target.name === name)
    ?.id;
}

function suggestOrListSteps(definition: Definition, replacement: string | undefined): Suggestion {
  if (replacement) return suggestReplacement(replacement);
  const ids = idsOf(definition);
  return ids.length <= 20 ? { hint: `Expected ${listChoices(ids)}.` } : {};
}
