import type { Origins } from '../compiler/origins.ts';
import type { Step } from '../plan/step.ts';

const CARD_PARTS = ['requires', 'ensures', 'rollback'] as const;

/**
 * Says whether a step is written under a skill's `requires`, `ensures` or `rollback`. That includes a step inherited
 * from a base skill.
 */
export function cardPartOf(step: Step, origins: Origins): (typeof CARD_PARTS)[number] | undefined {
  const [key] = origins.of(step).path ?? [];
  return CARD_PARTS.find((part) => part === key);
}
