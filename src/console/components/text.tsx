// Components that format a short piece of text: one with inline code, or a time.
import type { ComponentChild, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

/** Shows the parts of a text between backticks as code. `show` renders each part, code or not. */
export function TextWithCode({ text, show = String }: { text: string; show?(part: string): ComponentChild }): VNode {
  return (
    <>{text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? <code key={at}>{show(part)}</code> : show(part)))}</>
  );
}

const UNITS = Object.entries({ day: 86_400_000, hour: 3_600_000, minute: 60_000 });
const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'short' });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

/** Returns the current time, and renders the component again each second while `isTicking` is true. */
export function useNow(isTicking: boolean): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => tick(Date.now()), 1_000) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return Date.now();
}

/** Shows a time as `5 min. ago`, or with `exact` as a date and time in the user's time zone. */
export function Timestamp({ at, exact }: { at: string; exact?: boolean }): VNode {
  const offset = Date.parse(at) - Date.now();
  const [unit, size] = UNITS.find(([, each]) => Math.abs(offset) >= each) ?? [];
  const relative = size ? RELATIVE.format(Math.trunc(offset / size), unit as 'day') : 'just now';
  const full = EXACT.format(new Date(at));
  return (
    <time dateTime={at} title={exact ? at : full}>
      {exact ? full : relative}
    </time>
  );
}
