import { ERROR, NEVER, type Type } from '../../types/index.ts';
import { structuralIds, widen, withoutErrors } from '../../types/widen.ts';
import type { RawDiagnostic } from '../diagnostics/diagnostic.ts';
import type { CheckContext } from './context.ts';

const MAX_PASSES = 12;

/** The types of what a loop feeds back into itself, by name. */
export type LoopTypes = Map<string, Type>;

/**
 * Checks a loop again until what it gives is covered by what it was assumed to give. Only the last pass reports.
 * A loop inside another starts from where it last settled, so nesting does not multiply the passes.
 */
export function checkLoop<T>(
  context: CheckContext,
  loop: object,
  start: LoopTypes,
  pass: (context: CheckContext, assumed: LoopTypes) => { value: T; gave: LoopTypes },
): T {
  const { settled } = context.unit;
  const identify = structuralIds();
  const assumed = settled.get(loop) ?? new Map<string, Type>();
  settled.set(loop, assumed);
  const grow = (more: LoopTypes): string[] =>
    [...more].flatMap(([name, type]) => {
      const before = assumed.get(name) ?? NEVER;
      const grown = widen([before, type]);
      if (identify(grown) === identify(before)) return [];
      assumed.set(name, grown);
      return [name];
    });
  grow(start);

  for (let passes = 1; ; passes++) {
    const findings: RawDiagnostic[] = [];
    const { value, gave } = pass({ ...context, report: (finding) => findings.push(finding) }, assumed);
    // What looked like a mistake may have been only a type that was still too narrow, and must not hide later ones.
    const hasErrors = findings.some(({ severity }) => severity !== 'warning');
    const grown = grow(hasErrors ? new Map([...gave].map(([name, type]) => [name, withoutErrors(type)])) : gave);
    if (grown.length > 0 && passes < MAX_PASSES) continue;
    if (grown.length === 0) {
      for (const finding of findings) context.report(finding);
      return value;
    }
    context.report({
      code: 'unstable-type',
      at: context.origins.of(loop),
      message: `The type of \`${grown[0]}\` grows with every round, so it cannot be worked out.`,
      hint: 'State it with `expect` on that step.',
    });
    settled.delete(loop);
    return pass({ ...context, report: () => undefined }, new Map([...gave.keys()].map((name) => [name, ERROR]))).value;
  }
}
