import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from '../components/icon.tsx';

/** A drag scrolls the page when it comes within this many pixels of the window's top or bottom. */
const AUTOSCROLL_MARGIN = 72;
const OFFSET_BY_KEY: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

interface SortableProps {
  label: string;
  order: string[];
  onReorder(order: string[]): void;
  children(id: string, handle: VNode): ComponentChildren;
}

interface Drag {
  from: number;
  to: number;
  /** In page coordinates: where the pointer went down, and where the middle of each item was at that moment. */
  start: number;
  middles: number[];
  offset: number;
}

/** A list that the user reorders by its handles, with a mouse, a finger or the arrow keys. */
export function SortableList({ label, order, onReorder, children }: SortableProps): VNode {
  const list = useRef<HTMLOListElement>(null);
  const drag = useRef<Drag | undefined>(undefined);
  const [shown, setShown] = useState<Drag>();
  const [lastMoved, setLastMoved] = useState<{ id: string; handle: HTMLElement }>();
  // An element loses the focus when it is moved in the DOM, so the focus is restored here.
  useLayoutEffect(() => lastMoved?.handle.focus(), [lastMoved]);

  function setDrag(next?: Drag): void {
    drag.current = next;
    setShown(next);
  }

  function move(from: number, to: number, handle: HTMLElement): void {
    if (to === from || to < 0 || to >= order.length) return;
    const id = order[from] as string;
    onReorder(order.toSpliced(from, 1).toSpliced(to, 0, id));
    setLastMoved({ id, handle });
  }

  function onDragMove({ clientY }: PointerEvent): void {
    if (!drag.current) return;
    const { from, start, middles } = drag.current;
    scrollBy(0, clientY < AUTOSCROLL_MARGIN ? -16 : clientY > innerHeight - AUTOSCROLL_MARGIN ? 16 : 0);
    const y = clientY + scrollY;
    const to = middles.filter((middle, index) => index !== from && middle < y).length;
    setDrag({ ...drag.current, to, offset: y - start });
  }

  const handleOf = (id: string, from: number): VNode => (
    <button
      type="button"
      class="quiet square grip"
      aria-label={`Move ${id}`}
      title="Drag, or press ↑ or ↓"
      disabled={order.length < 2}
      onPointerDown={({ button, currentTarget, pointerId, clientY }) => {
        if (button !== 0) return;
        currentTarget.setPointerCapture(pointerId);
        const boxes = [...(list.current?.children ?? [])].map((item) => item.getBoundingClientRect());
        const middles = boxes.map(({ top, height }) => scrollY + top + height / 2);
        setDrag({ from, to: from, start: clientY + scrollY, middles, offset: 0 });
      }}
      onPointerMove={onDragMove}
      onPointerUp={({ currentTarget }) => move(from, drag.current?.to ?? from, currentTarget)}
      onLostPointerCapture={() => setDrag()}
      onKeyDown={(event) => {
        if (event.key === 'Escape') setDrag();
        const step = OFFSET_BY_KEY[event.key];
        if (!step || drag.current) return;
        event.preventDefault();
        move(from, from + step, event.currentTarget);
      }}
    >
      <Icon name="grip" />
    </button>
  );

  const classOf = (index: number): string | undefined => {
    if (index === shown?.from) return 'dragging';
    return index === shown?.to ? (index < shown.from ? 'drop-above' : 'drop-below') : undefined;
  };
  return (
    <>
      <ol ref={list} class="sortable" aria-label={label}>
        {order.map((id, index) => (
          <li key={id} class={classOf(index)} style={{ translate: index === shown?.from ? `0 ${shown.offset}px` : '' }}>
            {children(id, handleOf(id, index))}
          </li>
        ))}
      </ol>
      <span class="screen-reader-only" aria-live="polite">
        {lastMoved && `${lastMoved.id} is now ${order.indexOf(lastMoved.id) + 1} of ${order.length}.`}
      </span>
    </>
  );
}
