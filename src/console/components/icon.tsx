// The console's icons, drawn as inline SVG.
import type { VNode } from 'preact';
import type { NodeKind } from '../../graph/graph.ts';
import { NODE_STYLES } from '../../graph/theme.ts';

const RING = 'M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8';

/** Each icon is an SVG path that is stroked in a 16 by 16 box. */
export const ICONS = {
  runs: `${RING}M6.7 5.5v5l4-2.5z`,
  chat: 'M2.5 3h11v8H7.5l-3 2.7V11h-2z',
  inbox: 'M2 9l1.8-6h8.4L14 9v4H2zM2 9h3.5l1 1.7h3l1-1.7H14',
  catalog: 'M2.5 2.5h4.5v4.5H2.5zM9 2.5h4.5v4.5H9zM2.5 9h4.5v4.5H2.5zM9 9h4.5v4.5H9z',
  releases: 'M8 1.8l5.5 3v6.4l-5.5 3-5.5-3V4.8zM2.5 4.8 8 8l5.5-3.2M8 8v6.2',
  stats: 'M2.5 2v11.5H14M5.8 10.5V8M9 10.5v-6M12.2 10.5v-4',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.4 10.4l3.3 3.3',
  leave: 'M6.5 2.5H3v11h3.5M7 8h7M11.5 5.5 14 8l-2.5 2.5',
  edit: 'M2.5 13.5l.7-3.2 7.8-7.8L13.5 5l-7.8 7.8zM9.5 4 12 6.5',
  grip: 'M6 3.5v.1M10 3.5v.1M6 8v.1M10 8v.1M6 12.5v.1M10 12.5v.1',
  menu: 'M2.5 4h11M2.5 8h11M2.5 12h11',
  send: 'M8 13V3.5M3.8 7.5 8 3.3l4.2 4.2',
  retry: 'M13 8a5 5 0 1 1-1.6-3.7L13 5.8M13 2.5v3.3H9.7',
  image: 'M2.5 3h11v10h-11zM2.5 11 6 7.5l3 3L10.5 9l3 3M10.5 6v.1',
  plus: 'M8 3v10M3 8h10',
  minus: 'M3 8h10',
  fit: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  chevron: 'M6 4l4 4-4 4',
  alert: `${RING}M8 5v3.5M8 11v.1`,
  play: 'M4.5 2.8v10.4L13 8z',
  running: 'M8 2.5A5.5 5.5 0 1 1 2.5 8',
  waiting: 'M5.8 4v8M10.2 4v8',
  completed: 'M3.5 8.5l3 3 6-7',
  failed: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  cancelled: 'M4.5 4.5h7v7h-7z',
  skipped: 'M3.5 4.5 7 8l-3.5 3.5M9 4.5 12.5 8 9 11.5',
};

export type IconName = keyof typeof ICONS;

function Glyph({ path, kind }: { path?: string; kind: string }): VNode {
  return (
    <svg class={`glyph ${kind}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

export const Icon = ({ name }: { name: IconName }): VNode => <Glyph path={ICONS[name]} kind={`glyph-${name}`} />;

/** The icon of a kind of step or definition, in the colour that it has in a graph. */
export function KindIcon({ kind }: { kind: NodeKind }): VNode {
  const { icon, colour } = NODE_STYLES[kind];
  return (
    <span class={`kind color-${colour}`} title={kind}>
      <Glyph path={icon} kind="" />
    </span>
  );
}

export function Logo(): VNode {
  return (
    <svg class="logo" viewBox="0 0 16 16" aria-hidden="true">
      <path d="M3.5 4h9v3h-3v5.5h-3V7h-3z" />
    </svg>
  );
}
