// Controls that filter and page a list. Each keeps its value in a query parameter of the page's URL.
import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { type PageLocation, pageHref, type QueryParams, setQuery } from '../routing.ts';
import { Icon } from './icon.tsx';

interface FilterProps {
  query: QueryParams;
  name: string;
  label: string;
}

type Options = { options: [value: string, text: string][] };

/** Changing a filter goes back to the first page. */
const setFilter = (name: string, value: string): void => setQuery({ [name]: value, before: undefined });

export function TabFilter({ query, name, label, options }: FilterProps & Options): VNode {
  return (
    <fieldset class="tabs" aria-label={label}>
      {options.map(([value, text]) => (
        <button
          key={value}
          type="button"
          aria-pressed={(query[name] ?? '') === value}
          onClick={() => setFilter(name, value)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

/** Links to the first and the next page of a list. `next` comes from the list's response. */
export function Pager({ parts, query, next }: PageLocation & { next?: string }): VNode | null {
  if (!next && !query.before) return null;
  const to = (before?: string): string => pageHref(parts, { ...query, before });
  return (
    <nav class="row pager" aria-label="Pages">
      {query.before && (
        <a class="button" href={to()}>
          Newest
        </a>
      )}
      {next && (
        <a class="button" href={to(next)} onClick={() => scrollTo(0, 0)}>
          Older <Icon name="chevron" />
        </a>
      )}
    </nav>
  );
}

/** A drop-down filter. `label` is also the text of the option that selects no filter. */
export function SelectFilter({ query, name, label, values }: FilterProps & { values: string[] }): VNode {
  const chosen = query[name] ?? '';
  return (
    <select aria-label={label} value={chosen} onChange={(event) => setFilter(name, event.currentTarget.value)}>
      {[...new Set(['', ...values, chosen])].map((value) => (
        <option key={value} value={value}>
          {value || label}
        </option>
      ))}
    </select>
  );
}

/** A text filter. It offers `suggestions`, but accepts any text. */
export function SearchFilter({ query, name, label, suggestions }: FilterProps & { suggestions?: string[] }): VNode {
  const id = useId();
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        list={suggestions && id}
        autocapitalize="off"
        value={query[name] ?? ''}
        onInput={(event) => setFilter(name, event.currentTarget.value)}
      />
      {suggestions && (
        <datalist id={id}>
          {[...new Set(suggestions)].map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
      )}
    </label>
  );
}
