// Pans and zooms a graph. Panning is the browser's own scrolling, so the keyboard, touch and focus all work with it.
import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Box } from '../../graph/arrange.ts';
import type { Size } from '../../graph/measure.ts';

/** A graph never opens at a smaller scale than this, so that its text is readable. */
const MIN_INITIAL_SCALE = 0.75;
const [MIN_SCALE, MAX_SCALE] = [0.02, 2];

export interface Viewport {
  frame: RefObject<HTMLElement | null>;
  scale: number;
  zoom(factor: number): void;
  fit(): void;
  /** Brings a part of the drawing into view. */
  show(box: Box): void;
}

/** The view opens at the top with `firstNode` centred, because the middle of a lopsided drawing may be empty. */
export function useViewport(size: Size, firstNode?: Box): Viewport {
  const frame = useRef<HTMLElement>(null);
  const [scale, setScale] = useState(1);
  const latestScale = useRef(1);
  const element = (): HTMLElement => frame.current as HTMLElement;
  const drawing = (): SVGSVGElement => element().querySelector('svg') as SVGSVGElement;

  /** Sets the scale, keeping the point under the window coordinates (x, y) in place. */
  function scaleTo(wanted: number, x?: number, y?: number): void {
    const next = Math.min(MAX_SCALE, Math.max(MIN_SCALE, wanted));
    const [outer, before] = [element().getBoundingClientRect(), drawing().getBoundingClientRect()];
    const [atX, atY] = [x ?? outer.left + outer.width / 2, y ?? outer.top + outer.height / 2];
    const ratio = next / latestScale.current;
    drawing().style.setProperty('--scale', String(next));
    const after = drawing().getBoundingClientRect();
    element().scrollBy(after.left + (atX - before.left) * ratio - atX, after.top + (atY - before.top) * ratio - atY);
    latestScale.current = next;
    setScale(next);
  }

  /** Converts a box in the drawing to its corners in window coordinates. */
  function cornersOf({ x, y, width, height }: Box): [DOMPoint, DOMPoint] {
    const matrix = drawing().getScreenCTM() as DOMMatrix;
    return [new DOMPoint(x, y).matrixTransform(matrix), new DOMPoint(x + width, y + height).matrixTransform(matrix)];
  }

  useLayoutEffect(() => {
    const { clientWidth } = element();
    scaleTo(Math.max(MIN_INITIAL_SCALE, Math.min(1, (clientWidth - 16) / size.width)));
    element().scrollTo(0, 0);
    if (!firstNode) return;
    const [{ left }, [from, to]] = [element().getBoundingClientRect(), cornersOf(firstNode)];
    element().scrollBy((from.x + to.x) / 2 - left - clientWidth / 2, 0);
  }, []);

  useEffect(() => {
    const wheel = (event: WheelEvent): void => {
      // Browsers also report a pinch on a touchpad as a wheel event with `ctrlKey`.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const delta = Math.max(-30, Math.min(30, event.deltaY));
      scaleTo(latestScale.current * Math.exp(-delta / 150), event.clientX, event.clientY);
    };
    element().addEventListener('wheel', wheel, { passive: false });
    element().addEventListener('mousedown', (event) => startDrag(element(), event));
  }, []);

  return {
    frame,
    scale,
    zoom: (factor) => scaleTo(latestScale.current * factor),
    fit: () => scaleTo(Math.min(1, element().offsetWidth / size.width, element().offsetHeight / size.height) * 0.98),
    show(box) {
      const [from, to] = cornersOf(box);
      const { left, top } = element().getBoundingClientRect();
      const { clientWidth, clientHeight } = element();
      element().scrollBy(
        scrollDistance(from.x, to.x, left, left + clientWidth),
        scrollDistance(from.y, to.y, top, top + clientHeight),
      );
    },
  };
}

/** How far to scroll to centre a range in the view, or to show its start if it is too long. Zero if it is in view. */
function scrollDistance(from: number, to: number, start: number, end: number): number {
  if (from >= start && to <= end) return 0;
  return Math.min((from + to - start - end) / 2, from - start - 16);
}

function startDrag(frame: HTMLElement, { button, target, offsetX, offsetY }: MouseEvent): void {
  const onScrollbar = target === frame && (offsetX > frame.clientWidth || offsetY > frame.clientHeight);
  if (button !== 0 || onScrollbar) return;
  const controller = new AbortController();
  const { signal } = controller;
  let distance = 0;
  const move = ({ movementX, movementY }: MouseEvent): void => {
    distance += Math.abs(movementX) + Math.abs(movementY);
    frame.scrollBy(-movementX, -movementY);
  };
  addEventListener('mousemove', move, { signal });
  addEventListener('click', (event) => distance > 4 && event.stopPropagation(), { signal, capture: true });
  // The click that ends a drag fires after mouseup and must still be suppressed, so the listeners go a moment later.
  addEventListener('mouseup', () => setTimeout(() => controller.abort()), { signal });
}
