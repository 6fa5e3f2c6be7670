// Keeps a click from landing on a button that the page has just moved under the pointer.
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** In milliseconds: long enough to see that something has moved, and to hold back a click. */
const MOVE_COOLDOWN_MS = 600;

/** When the user last pointed at something. */
let pointerMovedAt = 0;
let pointer = '';
addEventListener('pointermove', ({ screenX, screenY }) => {
  if (pointer !== `${screenX} ${screenY}`) pointerMovedAt = performance.now();
  pointer = `${screenX} ${screenY}`;
});
addEventListener('wheel', () => (pointerMovedAt = performance.now()), { passive: true });

export interface ClickGuard {
  /** It has just appeared or moved. */
  hasJustMoved: boolean;
  /** Whether a click was meant for it. After one that was not, the next one is. */
  isIntended(click: MouseEvent): boolean;
}

/** Watches where the element is on the page, while it is `active`. Scrolling does not move it. */
export function useClickGuard(element: RefObject<HTMLElement | null>, active: boolean): ClickGuard {
  const [isSettling, setSettling] = useState(true);
  const movedAt = useRef(0);
  useLayoutEffect(() => {
    const watched = element.current;
    if (!watched || !active) return;
    let place = { x: Number.NaN, y: Number.NaN };
    let timer: ReturnType<typeof setTimeout> | undefined;
    const look = (): void => {
      const { left, top } = watched.getBoundingClientRect();
      const [x, y] = [left + scrollX, top + scrollY];
      if (Math.hypot(x - place.x, y - place.y) < 2) return;
      place = { x, y };
      movedAt.current = performance.now();
      setSettling(true);
      clearTimeout(timer);
      timer = setTimeout(() => setSettling(false), MOVE_COOLDOWN_MS);
    };
    const [changes, sizes] = [new MutationObserver(look), new ResizeObserver(look)];
    changes.observe(document.body, { subtree: true, childList: true, characterData: true });
    // A field that grows as it is typed in changes no node.
    sizes.observe(watched.closest('.cards') as Element);
    look();
    return () => {
      changes.disconnect();
      sizes.disconnect();
      clearTimeout(timer);
    };
  }, [active]);

  function isAimed(click: MouseEvent): boolean {
    // A key presses the button that has the focus, wherever that is.
    if (click.detail === 0) return true;
    const wasResting = (click as PointerEvent).pointerType === 'mouse' && pointerMovedAt < movedAt.current;
    pointerMovedAt = performance.now();
    return !isSettling && !wasResting;
  }
  return { hasJustMoved: isSettling, isIntended: isAimed };
}
