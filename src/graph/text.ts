import type { GraphNode } from './graph.ts';

/** Text as a picture shows it: on one line, cut short, and without what XML forbids or what turns a line around. */
export function toSingleLine(text: string, longest = 160): string {
  const line = text.replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}\p{Noncharacter_Code_Point}]+/gu, ' ').trim();
  const characters = [...line.slice(0, 2 * longest + 2)];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join('')}…` : line;
}

/** The kind to write beside a title, where neither the title nor the first detail says it. */
export function kindLabel({ kind, shape, step, target }: GraphNode): string | undefined {
  return (step ? shape === 'group' : target) ? kind : undefined;
}
