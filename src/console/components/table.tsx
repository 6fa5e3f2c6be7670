// A table, and the "Show more" button that keeps long lists quick to render.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatCost } from '../../runtime/observe/wording.ts';

export interface TableColumn<T> {
  title: string;
  cell(row: T): ComponentChildren;
  /** CSS classes: `desktop-only` hides the column on a phone, `number` aligns it right, and `grow` widens it. */
  class?: string;
}

export function Table<T>(props: { rows: T[]; columns: TableColumn<T>[]; keyOf(row: T): string | number }): VNode {
  const { rows, columns, keyOf } = props;
  const [shown, more] = useShowMore(rows);
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} class={column.class} scope="col">
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.title} class={column.class}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}

/** Returns the first items of a list, and a button that doubles how many are shown. */
export function useShowMore<T>(items: T[], initialCount = 200): [T[], VNode | false] {
  const [count, setCount] = useState(initialCount);
  const rest = items.length - count;
  const button = rest > 0 && (
    <button type="button" class="quiet more" onClick={() => setCount(2 * count)}>
      Show more ({rest.toLocaleString('en')} left)
    </button>
  );
  return [items.slice(0, count), button];
}

/** Adds a column for the rows' cost, if any of them has one. */
export function withCostColumn<Row extends { cost?: number }>(
  columns: TableColumn<Row>[],
  rows: Row[],
): TableColumn<Row>[] {
  if (rows.every(({ cost }) => cost === undefined)) return columns;
  const cell = ({ cost }: Row): string => (cost === undefined ? '' : formatCost(cost));
  return [...columns, { title: 'Cost', class: 'desktop-only number', cell }];
}
