// The layout that all pages share: the page with its heading, panels, and lists of properties.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

interface PageProps {
  title: string;
  /** The link back to the parent page. */
  parent?: [label: string, href: string];
  /** Shown beside the title. */
  badges?: ComponentChildren;
  /** Shown under the title. */
  subtitle?: ComponentChildren;
  actions?: ComponentChildren;
  narrow?: boolean;
  children: ComponentChildren;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Tenon`;
  }, [title]);
}

export function Page({ title, parent, badges, subtitle, actions, narrow, children }: PageProps): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useTitle(title);
  // Focus moves to the heading, so the keyboard and screen readers start at the top, as after a page load.
  useEffect(() => {
    if (!heading.current?.closest('main')?.contains(document.activeElement)) heading.current?.focus();
  }, []);
  return (
    <div class={narrow ? 'page narrow' : 'page'}>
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
          {subtitle && <p class="subtitle">{subtitle}</p>}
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
  /** Removes the padding, for content such as a table or a graph. */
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

/** Shows labelled values. A label whose value is empty is left out. */
export function PropertyList({ of }: { of: Record<string, ComponentChildren> }): VNode | null {
  const properties = Object.entries(of).filter(([, value]) => value || value === 0);
  if (properties.length === 0) return null;
  return (
    <dl class="facts">
      {properties.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
