// Components that show a state: loading, failed and empty views, notices and badges.
import { type ComponentChildren, toChildArray, type VNode } from 'preact';
import type { LoadState } from '../api/hooks.ts';
import { Icon, type IconName } from './icon.tsx';
import { TextWithCode } from './text.tsx';

/** Selects a colour and an icon. The tones are named after the statuses that they usually show. */
export type Tone = 'running' | 'waiting' | 'completed' | 'failed' | 'cancelled' | 'skipped';

/** Renders `children` once the data has loaded. Until then it shows a loading indicator, or the error. */
export function LoadBoundary<T>({
  load,
  children,
}: {
  load: LoadState<T>;
  children(data: T): ComponentChildren;
}): VNode {
  const { data, error, reload } = load;
  if (data !== undefined) {
    return (
      <>
        {error && (
          <div class="stale">
            <Notice tone="waiting">{error.message} What you see may be out of date.</Notice>
          </div>
        )}
        {children(data)}
      </>
    );
  }
  if (!error) return <div class="loading" role="status" aria-label="Loading" />;
  const titles: Record<string, string> = { unknown: 'Not found', forbidden: 'Your token does not allow this' };
  return (
    <EmptyState icon="alert" title={titles[error.code] ?? 'This could not be loaded'}>
      <p role="alert">
        <TextWithCode text={error.message} />
      </p>
      <button type="button" onClick={reload}>
        Try again
      </button>
    </EmptyState>
  );
}

export function EmptyState(props: { icon: IconName; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`notice is-${tone}`} role={tone === 'failed' ? 'alert' : 'status'}>
      <Icon name={tone === 'completed' ? tone : 'alert'} />
      <div>
        {toChildArray(children).map((child, index) =>
          typeof child === 'string' ? <TextWithCode key={index} text={child} /> : child,
        )}
      </div>
    </div>
  );
}

/** A small label. Without children it shows the tone's name as a status, with an icon so colour is not the only cue. */
export function Badge({ tone, children }: { tone?: Tone; children?: ComponentChildren }): VNode {
  if (children || !tone) return <span class={`badge is-${tone ?? 'skipped'}`}>{children}</span>;
  return (
    <span class={`badge status is-${tone}`}>
      <Icon name={tone} />
      {tone}
    </span>
  );
}
