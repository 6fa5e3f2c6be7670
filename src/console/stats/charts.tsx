// The charts of the stats page. Each prints its numbers, so no value has to be guessed from a length or a colour.
import type { VNode } from 'preact';
import { pluralize } from '../../plan/wording.ts';
import type { WorkflowStats } from '../../runtime/observe/stats/types.ts';
import type { Tone } from '../components/status.tsx';
import { useShowMore } from '../components/table.tsx';

const DAY = 86_400_000;
const [MIN_DAYS, MAX_DAYS] = [7, 60];

const percent = (part: number, whole: number): string => `${whole > 0 ? (100 * part) / whole : 0}%`;

export interface Bar {
  label: string;
  value: number;
  /** A larger value that is drawn paler behind `value`, such as the p95 behind a median. */
  upperValue?: number;
  text: string;
  note?: string;
}

export function BarChart({ bars, tone, emptyMessage }: { bars: Bar[]; tone: Tone; emptyMessage?: string }): VNode {
  const [shown, more] = useShowMore(bars, 8);
  const max = Math.max(...bars.map(({ value, upperValue = value }) => upperValue));
  if (bars.length === 0) return <p class="hint">{emptyMessage}</p>;
  return (
    <>
      <ul class={`bars is-${tone}`}>
        {shown.map(({ label, value, upperValue = 0, text, note }) => (
          <li key={label}>
            <span>
              {label} <small>{note}</small>
            </span>
            <span class="number">{text}</span>
            <span class="track">
              {upperValue > 0 && <span class="upper-value" style={{ width: percent(upperValue, max) }} />}
              {value > 0 && <span style={{ width: percent(value, max) }} />}
            </span>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

type Segment = { tone: Tone; value: number; text: string };

/** One bar that is divided into the parts of a whole, with a legend. */
export function StackedBar({ parts }: { parts: Segment[] }): VNode {
  const present = parts.filter(({ value }) => value > 0);
  return (
    <div>
      <div class="shares">
        {present.map(({ tone, value }) => (
          <span key={tone} class={`is-${tone}`} style={{ flexGrow: value }} />
        ))}
      </div>
      <Legend parts={present} />
    </div>
  );
}

function Legend({ parts }: { parts: Omit<Segment, 'value'>[] }): VNode {
  return (
    <ul class="legend">
      {parts.map(({ tone, text }) => (
        <li key={tone} class={`is-${tone}`}>
          {text}
        </li>
      ))}
    </ul>
  );
}

/** A column for each day, up to the last day with runs. A day without runs is an empty column. */
export function DailyRunsChart({ days }: Pick<WorkflowStats, 'days'>): VNode {
  const byTime = new Map(days.map((each) => [Date.parse(each.day), each]));
  const last = Math.max(...byTime.keys());
  const length = Math.min(MAX_DAYS, Math.max(MIN_DAYS, (last - Math.min(...byTime.keys())) / DAY + 1));
  const columns = Array.from({ length }, (_, index) => last - (length - 1 - index) * DAY).map(
    (time) => byTime.get(time) ?? { day: new Date(time).toISOString().slice(0, 10), runs: 0, failed: 0 },
  );
  const max = Math.max(...columns.map(({ runs }) => runs));
  const labelInterval = Math.ceil(length / MIN_DAYS);
  return (
    <div>
      <ol class="days">
        {columns.map(({ day, runs, failed }, index) => (
          <li key={day} title={`${day}: ${pluralize(runs, 'run')}, ${failed} failed`}>
            {runs > 0 && (labelInterval <= 2 || runs === max) && <small>{runs}</small>}
            <span class="is-failed" style={{ height: percent(0.85 * failed, max) }} />
            <span class="is-running" style={{ height: percent(0.85 * (runs - failed), max) }} />
            {(length - 1 - index) % labelInterval === 0 && <time dateTime={day}>{day.slice(5)}</time>}
          </li>
        ))}
      </ol>
      <Legend
        parts={[
          { tone: 'failed', text: 'failed' },
          { tone: 'running', text: 'all others' },
        ]}
      />
    </div>
  );
}
