import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../plan/wording.ts';
import type { Run } from '../../runtime/service.ts';
import { duration } from '../../runtime/wording.ts';
import { Icon } from '../parts/icon.tsx';
import { Badge, type Tone } from '../parts/states.tsx';
import { useFirst } from '../parts/table.tsx';
import { Happening, RULINGS } from './happening.tsx';
import { failureOf, type Span, stateOf } from './trace.ts';

const DEEPEST_INDENT = 6;

/** The entries of the span `open` are shown at once. */
export function Timeline({ run, spans, now, open }: { run: Run; spans: Span[]; now: number; open?: Span }): VNode {
  const [shown, more] = useFirst(spans);
  const start = Date.parse(run.started_at);
  const end = run.ended_at ? Date.parse(run.ended_at) : now;
  const place = (time: number): number => Math.min(100, Math.max(0, (100 * (time - start)) / Math.max(1, end - start)));
  return (
    <>
      <ol class="spans">
        {shown.map((span) => (
          <SpanRow
            key={span.index}
            span={span}
            state={stateOf(span, run.status)}
            to={span.outcome ? span.to : end}
            place={place}
            open={span === open}
          />
        ))}
      </ol>
      {more}
    </>
  );
}

interface RowProps {
  span: Span;
  state: Tone;
  to: number;
  /** Where a moment is in the run, in percent. */
  place(time: number): number;
  open: boolean;
}

function SpanRow({ span, state, to, place, open }: RowProps): VNode {
  const [isOpen, setOpen] = useState(open);
  const [entries, more] = useFirst(span.entries, 50);
  const { path, depth, started, from } = span;
  return (
    <li class={`is-${state}`}>
      <button type="button" class="span" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <span class="row" style={{ paddingLeft: `${14 * Math.min(depth, DEEPEST_INDENT)}px` }}>
          <span class="dot" role="img" aria-label={state}>
            <Icon name={state} />
          </span>
          <span class="row">
            <strong>{path}</strong>
            <small>{started?.target ?? started?.kind ?? state}</small>
            <Notes span={span} />
          </span>
        </span>
        <span class="track wide">
          <span style={{ left: `${place(from)}%`, width: `${place(to) - place(from)}%` }} />
        </span>
        <small class="number">{state === 'skipped' ? '' : duration(Math.max(0, to - from))}</small>
        <Icon name="chevron" />
      </button>
      {isOpen && (
        <ol class="happenings">
          {entries.map((entry, index) => (
            <Happening key={index} entry={entry} />
          ))}
          {more && <li>{more}</li>}
        </ol>
      )}
    </li>
  );
}

/** What is worth knowing without opening the span. */
function Notes({ span }: { span: Span }): VNode {
  const { attempts, entries, outcome } = span;
  const turns = entries.filter(({ type }) => type === 'replied').length;
  const ruling = entries.findLast((entry) => entry.type === 'ruled');
  const decision = entries.findLast((entry) => entry.type === 'decided');
  const choice = entries.findLast((entry) => entry.type === 'chose');
  const failure = failureOf(span);
  return (
    <>
      {attempts > 1 && <Badge tone="waiting">{attempts} attempts</Badge>}
      {turns > 0 && <Badge>{counted(turns, 'turn')}</Badge>}
      {choice?.arm && <Badge>→ {choice.arm}</Badge>}
      {ruling && !decision && !failure && (
        <Badge tone={RULINGS[ruling.decision][0]}>{RULINGS[ruling.decision][1]}</Badge>
      )}
      {decision?.approved && <Badge tone="completed">approved by {decision.by}</Badge>}
      {failure && outcome === 'failed' && <Badge tone="failed">{failure.code}</Badge>}
    </>
  );
}
