import type { Origins } from '../compiler/origins.ts';
import type { Step } from '../plan/step.ts';

const CARD_PARTS = ['requires', 'ensures', 'rollback'] as const;

/** The part of a skill's card that a step is written in, be it the card of a base. */
export function cardPartOf(step: Step, origins: Origins): (typeof CARD_PARTS)[number] | undefined {
  const [key] = origins.of(step).path ?? [];
  return CARD_PARTS.find((part) => part === key);
}
