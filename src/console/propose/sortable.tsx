import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from '../components/icon.tsx';

/** This near the top or the bottom of the window, a drag scrolls the page. */
const AUTOSCROLL_MARGIN = 72;
const KEYS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

interface SortableProps {
  label: string;
  order: string[];
  onOrder(order: string[]): void;
  children(id: string, handle: VNode): ComponentChildren;
}

interface Drag {
  from: number;
  to: number;
  /** In the page, where the pointer went down and where each item's middle was. */
  start: number;
  middles: number[];
  offset: number;
}

/** A list whose items are moved by their handles: with a mouse, a finger or the arrow keys. */
export function SortableList({ label, order, onOrder, children }: SortableProps): VNode {
  const list = useRef<HTMLOListElement>(null);
  const drag = useRef<Drag | undefined>(undefined);
  const [shown, setShown] = useState<Drag>();
  const [moved, setMoved] = useState<{ id: string; handle: HTMLElement }>();
  // An element that is moved in the document loses the focus.
  useLayoutEffect(() => moved?.handle.focus(), [moved]);

  function setDrag(next?: Drag): void {
    drag.current = next;
    setShown(next);
  }

  function move(from: number, to: number, handle: HTMLElement): void {
    if (to === from || to < 0 || to >= order.length) return;
    const id = order[from] as string;
    onOrder(order.toSpliced(from, 1).toSpliced(to, 0, id));
    setMoved({ id, handle });
  }

  function follow({ clientY }: PointerEvent): void {
    if (!drag.current) return;
    const { from, start, middles } = drag.current;
    scrollBy(0, clientY < AUTOSCROLL_MARGIN ? -16 : clientY > innerHeight - AUTOSCROLL_MARGIN ? 16 : 0);
    const y = clientY + scrollY;
    const to = middles.filter((middle, at) => at !== from && middle < y).length;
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
      onPointerMove={follow}
      onPointerUp={({ currentTarget }) => move(from, drag.current?.to ?? from, currentTarget)}
      onLostPointerCapture={() => setDrag()}
      onKeyDown={(event) => {
        if (event.key === 'Escape') setDrag();
        const step = KEYS[event.key];
        if (!step || drag.current) return;
        event.preventDefault();
        move(from, from + step, event.currentTarget);
      }}
    >
      <Icon name="grip" />
    </button>
  );

  const classOf = (at: number): string | undefined => {
    if (at === shown?.from) return 'lifted';
    return at === shown?.to ? (at < shown.from ? 'drop-above' : 'drop-below') : undefined;
  };
  return (
    <>
      <ol ref={list} class="sortable" aria-label={label}>
        {order.map((id, at) => (
          <li key={id} class={classOf(at)} style={{ translate: at === shown?.from ? `0 ${shown.offset}px` : '' }}>
            {children(id, handleOf(id, at))}
          </li>
        ))}
      </ol>
      <span class="spoken" aria-live="polite">
        {moved && `${moved.id} is now ${order.indexOf(moved.id) + 1} of ${order.length}.`}
      </span>
    </>
  );
}
