// Type-checks a loop (`repeat` or `states`), whose results feed back into its next round.
import { ERROR, NEVER, type Type } from '../../types/index.ts';
import { structuralIds, widen, withoutErrors } from '../../types/widen.ts';
import type { RawDiagnostic } from '../diagnostics/diagnostic.ts';
import type { CheckContext } from './context.ts';

const MAX_PASSES = 12;

/** The types that a loop feeds back into itself, by step id. */
export type LoopTypes = Map<string, Type>;

/**
 * Checks a loop repeatedly until the types that it produces are covered by the types that were assumed. Only the last
 * pass reports diagnostics. An inner loop starts from its previous result, so nesting does not multiply the passes.
 */
export function checkLoop<T>(
  context: CheckContext,
  loop: object,
  start: LoopTypes,
  pass: (context: CheckContext, assumed: LoopTypes) => { value: T; produced: LoopTypes },
): T {
  const { loopTypes } = context.routine;
  const idOf = structuralIds();
  const assumed = loopTypes.get(loop) ?? new Map<string, Type>();
  loopTypes.set(loop, assumed);
  const grow = (more: LoopTypes): string[] =>
    [...more].flatMap(([name, type]) => {
      const before = assumed.get(name) ?? NEVER;
      const grown = widen([before, type]);
      if (idOf(grown) === idOf(before)) return [];
      assumed.set(name, grown);
      return [name];
    });
  grow(start);

  for (let passes = 1; ; passes++) {
    const diagnostics: RawDiagnostic[] = [];
    const { value, produced } = pass({ ...context, report: (diagnostic) => diagnostics.push(diagnostic) }, assumed);
    // An error in this pass may come only from a type that is still too narrow. The `error` type is removed, so that it
    // does not hide real mistakes in later passes.
    const hasErrors = diagnostics.some(({ severity }) => severity !== 'warning');
    const grown = grow(
      hasErrors ? new Map([...produced].map(([name, type]) => [name, withoutErrors(type)])) : produced,
    );
    if (grown.length > 0 && passes < MAX_PASSES) continue;
    if (grown.length === 0) {
      for (const diagnostic of diagnostics) context.report(diagnostic);
      return value;
    }
    context.report({
      code: 'unstable-type',
      at: context.origins.of(loop),
      message: `The type of \`${grown[0]}\` grows with every round, so it cannot be worked out.`,
      hint: 'State it with `expect` on that step.',
    });
    loopTypes.delete(loop);
    return pass({ ...context, report: () => undefined }, new Map([...produced.keys()].map((name) => [name, ERROR])))
      .value;
  }
}
