import type { ComponentChild, VNode } from 'preact';

/** Text with code between backticks. `show` draws each stretch of it. */
export function TextWithCode({ text, show = String }: { text: string; show?(part: string): ComponentChild }): VNode {
  return (
    <>{text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? <code key={at}>{show(part)}</code> : show(part)))}</>
  );
}
