// Each chart writes its figures beside its marks, so that none must be guessed from a length or a colour.
import type { VNode } from 'preact';
import { pluralize } from '../../plan/wording.ts';
import type { WorkflowStats } from '../../runtime/stats/figures.ts';
import type { Tone } from '../components/status.tsx';
import { useShowMore } from '../components/table.tsx';

const DAY = 86_400_000;
const [MIN_DAYS, MAX_DAYS] = [7, 60];

const percent = (part: number, whole: number): string => `${whole > 0 ? (100 * part) / whole : 0}%`;

export interface Bar {
  label: string;
  value: number;
  /** Drawn paler, behind the value: a p95 behind a median. */
  reach?: number;
  text: string;
  note?: string;
}

export function BarChart({ bars, tone, none }: { bars: Bar[]; tone: Tone; none?: string }): VNode {
  const [shown, more] = useShowMore(bars, 8);
  const most = Math.max(...bars.map(({ value, reach = value }) => reach));
  if (bars.length === 0) return <p class="hint">{none}</p>;
  return (
    <>
      <ul class={`bars is-${tone}`}>
        {shown.map(({ label, value, reach = 0, text, note }) => (
          <li key={label}>
            <span>
              {label} <small>{note}</small>
            </span>
            <span class="number">{text}</span>
            <span class="track">
              {reach > 0 && <span class="pale" style={{ width: percent(reach, most) }} />}
              {value > 0 && <span style={{ width: percent(value, most) }} />}
            </span>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

type Segment = { tone: Tone; value: number; text: string };

/** Parts of a whole. */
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

/** Up to the last day that has runs. A day without any keeps its place. */
export function DailyRunsChart({ days }: Pick<WorkflowStats, 'days'>): VNode {
  const byTime = new Map(days.map((each) => [Date.parse(each.day), each]));
  const last = Math.max(...byTime.keys());
  const length = Math.min(MAX_DAYS, Math.max(MIN_DAYS, (last - Math.min(...byTime.keys())) / DAY + 1));
  const columns = Array.from({ length }, (_, index) => last - (length - 1 - index) * DAY).map(
    (time) => byTime.get(time) ?? { day: new Date(time).toISOString().slice(0, 10), runs: 0, failed: 0 },
  );
  const most = Math.max(...columns.map(({ runs }) => runs));
  const every = Math.ceil(length / MIN_DAYS);
  return (
    <div>
      <ol class="days">
        {columns.map(({ day, runs, failed }, index) => (
          <li key={day} title={`${day}: ${pluralize(runs, 'run')}, ${failed} failed`}>
            {runs > 0 && (every <= 2 || runs === most) && <small>{runs}</small>}
            <span class="is-failed" style={{ height: percent(0.85 * failed, most) }} />
            <span class="is-running" style={{ height: percent(0.85 * (runs - failed), most) }} />
            {(length - 1 - index) % every === 0 && <time dateTime={day}>{day.slice(5)}</time>}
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
