// Keeps a click from landing on a button that the page has just moved under the pointer. Without this, a user could
// approve a different request than the one that they read.
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** How long clicks are ignored after a move: enough time for a user to notice the move and hold back. */
const MOVE_COOLDOWN_MS = 600;

/** When the user last moved the pointer, turned the wheel or clicked. */
let pointerMovedAt = 0;
let lastPointerPosition = '';
addEventListener('pointermove', ({ screenX, screenY }) => {
  if (lastPointerPosition !== `${screenX} ${screenY}`) pointerMovedAt = performance.now();
  lastPointerPosition = `${screenX} ${screenY}`;
});
addEventListener('wheel', () => (pointerMovedAt = performance.now()), { passive: true });

export interface ClickGuard {
  /** Whether the element has just appeared or moved. */
  hasJustMoved: boolean;
  /** Whether a click was meant for the element. After a rejected click, the next one is accepted. */
  isIntended(click: MouseEvent): boolean;
}

/** Watches the element's position on the page while `isActive` is true. Scrolling does not count as moving. */
export function useClickGuard(element: RefObject<HTMLElement | null>, isActive: boolean): ClickGuard {
  const [hasJustMoved, setJustMoved] = useState(true);
  const movedAt = useRef(0);
  useLayoutEffect(() => {
    const watched = element.current;
    if (!watched || !isActive) return;
    let position = { x: Number.NaN, y: Number.NaN };
    let timer: ReturnType<typeof setTimeout> | undefined;
    const checkPosition = (): void => {
      const { left, top } = watched.getBoundingClientRect();
      const [x, y] = [left + scrollX, top + scrollY];
      if (Math.hypot(x - position.x, y - position.y) < 2) return;
      position = { x, y };
      movedAt.current = performance.now();
      setJustMoved(true);
      clearTimeout(timer);
      timer = setTimeout(() => setJustMoved(false), MOVE_COOLDOWN_MS);
    };
    const [changes, sizes] = [new MutationObserver(checkPosition), new ResizeObserver(checkPosition)];
    changes.observe(document.body, { subtree: true, childList: true, characterData: true });
    // A field that grows while the user types changes no DOM node, so sizes are observed too.
    sizes.observe(watched.closest('.cards') as Element);
    checkPosition();
    return () => {
      changes.disconnect();
      sizes.disconnect();
      clearTimeout(timer);
    };
  }, [isActive]);

  function isIntended(click: MouseEvent): boolean {
    // A key press goes to the focused button wherever that button is, so it is always intended.
    if (click.detail === 0) return true;
    const pointerWasStill = (click as PointerEvent).pointerType === 'mouse' && pointerMovedAt < movedAt.current;
    pointerMovedAt = performance.now();
    return !hasJustMoved && !pointerWasStill;
  }
  return { hasJustMoved, isIntended };
}
