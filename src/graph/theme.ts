// The colours, icons and CSS of a drawn graph.
import type { NodeKind } from './graph.ts';

/** Each colour for the light theme and for the dark theme. */
const COLOURS = {
  page: ['#ffffff', '#0d1117'],
  card: ['#ffffff', '#161b22'],
  border: ['#c9d1d9', '#3d444d'],
  ink: ['#1f2328', '#e6edf3'],
  muted: ['#59636e', '#9198a1'],
  line: ['#818b98', '#768390'],
  blue: ['#0969da', '#58a6ff'],
  purple: ['#8250df', '#bc8cff'],
  teal: ['#0b7a85', '#39c5cf'],
  pink: ['#bf3989', '#f778ba'],
  amber: ['#9a6700', '#e3b341'],
  green: ['#1a7f37', '#3fb950'],
  red: ['#cf222e', '#ff7b72'],
};

const SPEECH_BUBBLE = 'M2 3h12v8H7.5L4.5 14v-3H2z';

/** The colour and icon of each kind of node. An icon is an SVG path, drawn as an outline in a square of 16 pixels. */
export const NODE_STYLES: Record<NodeKind, { colour: keyof typeof COLOURS; icon?: string }> = {
  tool: { colour: 'blue', icon: 'M9 1.5 3 9h4.5L7 14.5 13 7H8.5z' },
  skill: { colour: 'purple', icon: 'M8 1.5 9.8 6.2 14.5 8 9.8 9.8 8 14.5 6.2 9.8 1.5 8 6.2 6.2z' },
  workflow: { colour: 'purple', icon: 'M2 2h5v5H2zM9 9h5v5H9zM4.5 7v4.5H9' },
  agent: { colour: 'pink', icon: 'M3 5.5h10v8H3zM8 5.5v-3M6 8.5v2M10 8.5v2' },
  value: { colour: 'muted', icon: 'M3.5 6h9M3.5 10h9' },
  steps: { colour: 'muted', icon: 'M3 4h10M3 8h10M3 12h10' },
  parallel: { colour: 'teal', icon: 'M5 2.5v11M11 2.5v11M2.5 11 5 13.5 7.5 11M8.5 11l2.5 2.5 2.5-2.5' },
  switch: { colour: 'amber', icon: 'M8 1.5 14.5 8 8 14.5 1.5 8z' },
  split: { colour: 'amber', icon: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v6l5 3' },
  states: { colour: 'teal', icon: 'M13.3 9.5A5.5 5.5 0 1 1 12.5 5M13 1.5v4H9' },
  approval: { colour: 'pink', icon: 'M8 2a2.7 2.7 0 1 0 0 5.4A2.7 2.7 0 0 0 8 2M2.5 14c1-5.5 10-5.5 11 0' },
  wait: { colour: 'pink', icon: 'M2 3.5h12v9H2zM2 4l6 5 6-5' },
  say: { colour: 'pink', icon: SPEECH_BUBBLE },
  sleep: { colour: 'pink', icon: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 2' },
  check: { colour: 'green', icon: 'M3 8.5 6.5 12 13 4.5' },
  return: { colour: 'green', icon: 'M13 3v6.5H3M6.5 6 3 9.5 6.5 13' },
  finally: { colour: 'muted', icon: 'M4 14.5V2.5h9l-2.5 3 2.5 3H4' },
  chat: { colour: 'green', icon: SPEECH_BUBBLE },
  cron: { colour: 'green', icon: 'M2.5 3.5h11v10h-11zM2.5 7h11M5.5 2v3M10.5 2v3' },
  webhook: { colour: 'green', icon: 'M1.5 8H10M7 5l3 3-3 3M9 2.5h5v11H9' },
  omitted: { colour: 'muted' },
  start: { colour: 'muted' },
  end: { colour: 'muted' },
  fork: { colour: 'line' },
  merge: { colour: 'line' },
};

const variables = (theme: 0 | 1): string =>
  Object.entries(COLOURS)
    .map(([name, pair]) => `--${name}:${pair[theme]}`)
    .join(';');

/**
 * Sets a colour twice, so that a viewer without CSS variables still gets the light colour from the first declaration.
 */
const paint = (property: string, name: keyof typeof COLOURS): string =>
  `${property}:${COLOURS[name][0]};${property}:var(--${name})`;

/** Every rule is scoped to `.tenon`, because an inline SVG shares its styles with the page around it. */
export const GRAPH_CSS = [
  `.tenon{${variables(0)};font-family:ui-monospace,SFMono-Regular,Menlo,Consolas,"Liberation Mono",monospace}`,
  `@media(prefers-color-scheme:dark){.tenon{${variables(1)}}}`,
  ...[
    `text{${paint('fill', 'ink')}}`,
    `.page{${paint('fill', 'page')}}`,
    `.key{${paint('fill', 'muted')}}`,
    `.condition{${paint('fill', 'amber')};font-weight:600}`,
    `.box{${paint('fill', 'card')};${paint('stroke', 'border')}}`,
    `.group>.box{${paint('fill', 'page')};stroke:currentColor;stroke-opacity:.45}`,
    `.optional>.box{${paint('stroke', 'amber')};stroke-opacity:.8;stroke-dasharray:5 3}`,
    '.disabled>:not(.box){opacity:.45}',
    '.disabled>.box{stroke-dasharray:2 3}',
    '.tint{fill:currentColor;fill-opacity:.13}',
    '.wash{fill:currentColor;fill-opacity:.05}',
    '.solid{fill:currentColor}',
    '.icon,.curve{fill:none;stroke:currentColor;stroke-width:1.4;stroke-linecap:round;stroke-linejoin:round}',
    `.label{${paint('fill', 'page')};stroke:currentColor;stroke-opacity:.45}`,
    '.fallback>.curve{stroke-dasharray:5 4}',
    '.undo>.curve,.removed>.curve{stroke-dasharray:1 4}',
    ...Object.keys(COLOURS).map((name) => `.${name}-hue{${paint('color', name as keyof typeof COLOURS)}}`),
  ].map((rule) => rule.replace(/^[^{]+/, (selectors) => selectors.replace(/^|(?<=,)/g, '.tenon '))),
].join('\n');
