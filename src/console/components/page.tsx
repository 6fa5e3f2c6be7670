import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

interface PageProps {
  title: string;
  /** The page above this one. */
  parent?: [label: string, href: string];
  /** Beside the title. */
  badges?: ComponentChildren;
  /** Under the title. */
  about?: ComponentChildren;
  actions?: ComponentChildren;
  narrow?: boolean;
  children: ComponentChildren;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Tenon`;
  }, [title]);
}

export function Page({ title, parent, badges, about, actions, narrow, children }: PageProps): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useTitle(title);
  // As on a page that was loaded anew, the keyboard and a screen reader go on from the top.
  useEffect(() => {
    if (!heading.current?.closest('main')?.contains(document.activeElement)) heading.current?.focus();
  }, []);
  return (
    <div class={narrow ? 'sheet narrow' : 'sheet'}>
      <header class="heading">
        <div>
          {parent && (
            <a class="parent" href={parent[1]}>
              {parent[0]}
            </a>
          )}
          <div class="row">
            <h1 ref={heading} tabIndex={-1}>
              {title}
            </h1>
            {badges}
          </div>
          {about && <p class="about">{about}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface PanelProps {
  title: string;
  aside?: ComponentChildren;
  /** The content reaches the edges, as a table or a graph does. */
  flush?: boolean;
  children: ComponentChildren;
}

export function Panel({ title, aside, flush, children }: PanelProps): VNode {
  return (
    <section class="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {flush ? children : <div class="padded stack">{children}</div>}
    </section>
  );
}

/** Names and values side by side. One without a value is left out. */
export function PropertyList({ of }: { of: Record<string, ComponentChildren> }): VNode | null {
  const facts = Object.entries(of).filter(([, value]) => value || value === 0);
  if (facts.length === 0) return null;
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
