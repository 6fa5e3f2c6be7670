import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { WaitWithRun } from '../api/types.ts';
import { useShowMore } from '../components/table.tsx';
import { DecisionForm } from './decision.tsx';
import { WaitCard } from './wait.tsx';

interface CardsProps {
  /** The waits for a person that the server lists now. */
  waits: WaitWithRun[];
  /** How many open ones are shown at first. */
  first: number;
  apart?: boolean;
}

/**
 * A card keeps its place once it is shown, also when it is decided or no longer listed, and new ones go last. Otherwise
 * another card's buttons would slide under the reader's pointer.
 */
export function DecisionCards({ waits, first, apart }: CardsProps): VNode | null {
  const cards = useRef(new Map<string, WaitWithRun>()).current;
  const closed = useRef(new Set<string>()).current;
  const [, redraw] = useState({});
  const listed = new Map(waits.map((wait) => [wait.id, wait]));
  const open = [...new Map([...cards, ...listed]).values()].filter(({ id }) => !closed.has(id));
  const [shown, more] = useShowMore(open, first);
  for (const wait of shown) cards.set(wait.id, wait);
  if (cards.size === 0) return null;

  function close(id: string): void {
    closed.add(id);
    redraw({});
  }
  function hideClosed(): void {
    for (const id of closed) cards.delete(id);
    redraw({});
  }
  return (
    <div class="stack cards">
      {[...cards.values()].map((wait) => (
        <WaitCard key={wait.id} wait={wait} apart={apart} isClosed={closed.has(wait.id)}>
          <DecisionForm wait={wait} isListed={listed.has(wait.id)} onClosed={() => close(wait.id)} />
        </WaitCard>
      ))}
      {more}
      {cards.size > shown.length && (
        <button type="button" class="quiet more" onClick={hideClosed}>
          Hide the closed cards
        </button>
      )}
    </div>
  );
}
