// Shows a run's timeline as a list of spans. Each row has a bar for its duration, and expands to show its entries.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { CHAT_TURN_ID } from '../../plan/step.ts';
import { pluralize } from '../../plan/wording.ts';
import type { Run } from '../../runtime/core/runtime.ts';
import { formatElapsed } from '../../runtime/observe/wording.ts';
import { Icon } from '../components/icon.tsx';
import { Badge, type Tone } from '../components/status.tsx';
import { useShowMore } from '../components/table.tsx';
import { POLICY_DECISION_BADGES, TimelineEntryView } from './timeline-entry.tsx';
import { type StepSpan, spanFailure, spanState } from './trace.ts';

const MAX_INDENT = 6;
/** What a run does in its conversation outside any step, by the type of the entry. */
const TURN_LABELS: Record<string, string> = { waiting: 'wait for its turn', said: 'reply' };

/** The span `open` starts out expanded. */
export function Timeline({
  run,
  spans,
  now,
  open,
}: {
  run: Run;
  spans: StepSpan[];
  now: number;
  open?: StepSpan;
}): VNode {
  const [shown, more] = useShowMore(spans);
  const start = Date.parse(run.started_at);
  const end = run.ended_at ? Date.parse(run.ended_at) : now;
  const toPercent = (time: number): number =>
    Math.min(100, Math.max(0, (100 * (time - start)) / Math.max(1, end - start)));
  return (
    <>
      <ol class="spans">
        {shown.map((span) => (
          <SpanRow
            key={span.index}
            span={span}
            state={spanState(span, run.status)}
            to={span.outcome ? span.to : end}
            toPercent={toPercent}
            open={span === open}
          />
        ))}
      </ol>
      {more}
    </>
  );
}

interface RowProps {
  span: StepSpan;
  state: Tone;
  to: number;
  /** Converts a time to a percentage of the run's duration. */
  toPercent(time: number): number;
  open: boolean;
}

function SpanRow({ span, state, to, toPercent, open }: RowProps): VNode {
  const [isOpen, setOpen] = useState(open);
  const [entries, more] = useShowMore(span.entries, 50);
  const { path, depth, started, from } = span;
  const isTurn = span.step === CHAT_TURN_ID;
  return (
    <li class={`is-${state}`}>
      <button type="button" class="span" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <span class="row" style={{ paddingLeft: `${14 * Math.min(depth, MAX_INDENT)}px` }}>
          <span class="dot" role="img" aria-label={state}>
            <Icon name={state} />
          </span>
          <span class="row">
            <strong>{isTurn ? 'conversation' : path}</strong>
            <small>
              {isTurn ? TURN_LABELS[span.entries[0]?.type ?? ''] : (started?.target ?? started?.kind ?? state)}
            </small>
            <SpanBadges span={span} />
          </span>
        </span>
        <span class="track desktop-only">
          <span style={{ left: `${toPercent(from)}%`, width: `${toPercent(to) - toPercent(from)}%` }} />
        </span>
        <small class="number">{state === 'skipped' ? '' : formatElapsed(Math.max(0, to - from))}</small>
        <Icon name="chevron" />
      </button>
      {isOpen && (
        <ol class="timeline-entries">
          {entries.map((entry, index) => (
            <TimelineEntryView key={index} entry={entry} />
          ))}
          {more && <li>{more}</li>}
        </ol>
      )}
    </li>
  );
}

/** Badges that summarize a span while it is collapsed. */
function SpanBadges({ span }: { span: StepSpan }): VNode {
  const { attempts, entries, outcome } = span;
  const turns = entries.filter(({ type }) => type === 'replied').length;
  const policyDecision = entries.findLast((entry) => entry.type === 'ruled');
  const decision = entries.findLast((entry) => entry.type === 'decided');
  const choice = entries.findLast((entry) => entry.type === 'chose');
  const failure = spanFailure(span);
  return (
    <>
      {attempts > 1 && <Badge tone="waiting">{attempts} attempts</Badge>}
      {turns > 0 && <Badge>{pluralize(turns, 'turn')}</Badge>}
      {choice?.arm && <Badge>→ {choice.arm}</Badge>}
      {policyDecision && !decision && !failure && (
        <Badge tone={POLICY_DECISION_BADGES[policyDecision.decision][0]}>
          {POLICY_DECISION_BADGES[policyDecision.decision][1]}
        </Badge>
      )}
      {decision?.approved && <Badge tone="completed">approved by {decision.by}</Badge>}
      {failure && outcome === 'failed' && <Badge tone="failed">{failure.code}</Badge>}
    </>
  );
}
