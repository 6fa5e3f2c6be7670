import type { ComponentChild, VNode } from 'preact';
import { pluralize } from '../../plan/wording.ts';
import type { TimelineEntry } from '../../runtime/core/runtime.ts';
import { describeRetry, describeWait, startMessageOf, turnFacts } from '../../runtime/observe/wording.ts';
import { Badge, Notice, type Tone } from '../components/status.tsx';
import { EscapedText, FailureNotice, ValueView } from '../components/value.tsx';

export const POLICY_DECISION_BADGES: Record<'allow' | 'approve' | 'deny', [Tone, string]> = {
  allow: ['completed', 'allowed'],
  approve: ['waiting', 'held for approval'],
  deny: ['failed', 'denied'],
};

const quote = (text?: string | null): ComponentChild =>
  text && (
    <blockquote>
      <EscapedText>{text}</EscapedText>
    </blockquote>
  );

/** Shows one entry of a run's timeline: its time, a line that says what happened, and any values or errors. */
export function TimelineEntryView({ entry }: { entry: TimelineEntry }): VNode {
  const [line, ...details] = renderEntry(entry);
  return (
    <li>
      <div class="row">
        <time class="hint mono" dateTime={entry.at} title={entry.at}>
          {new Date(entry.at).toLocaleTimeString('en-GB')}
        </time>
        <span>{line}</span>
      </div>
      {details}
    </li>
  );
}

/**
 * The first item of the result is the entry's headline, and the rest are shown below it. engine/run-event.ts explains
 * types such as `kept`, `ruled` and `unfit`.
 */
function renderEntry(entry: TimelineEntry): ComponentChild[] {
  switch (entry.type) {
    case 'began':
      return ['The run began'];
    case 'cancelling':
      return [`${entry.by} cancelled the run`];
    case 'started':
      return [
        entry.attempt > 1 ? `Attempt ${entry.attempt} began` : 'Began',
        quote(startMessageOf(entry)),
        entry.input !== undefined && (
          <ValueView key="input" title="Input" value={entry.input} clipped={entry.clipped} />
        ),
      ];
    case 'completed':
      return [
        'Completed',
        entry.result !== undefined && (
          <ValueView key="result" title="Result" value={entry.result} clipped={entry.clipped} />
        ),
      ];
    case 'failed':
    case 'faulted':
      return ['Failed', <FailureNotice key="error" failure={entry.error} />];
    case 'retrying':
      return [`Attempt ${entry.attempt} ${describeRetry(entry)}`];
    case 'recovering':
      return ['Its fallback takes over'];
    case 'skipped':
      return ['Skipped'];
    case 'stopped':
      return ['Stopped from outside'];
    case 'kept':
      return ['Not done again: it keeps the result of an earlier attempt'];
    case 'uncertain':
      return [`Nobody knows whether the call to ${entry.tool} had its effect`];
    case 'chose':
      return [entry.arm === null ? 'No arm matched' : `Chose ${entry.arm}`];
    case 'moved':
      return [`Moved to ${entry.to}, visit ${entry.visit}`];
    case 'replied': {
      const { turn, text, proposals, shortened } = entry;
      const cut = shortened ? ` · ${pluralize(shortened, 'result')} shortened` : '';
      return [
        [<strong key="turn">Turn {turn} </strong>, <small key="cost">{turnFacts(entry).join(' · ') + cut}</small>],
        quote(text),
        ...proposals.map(({ name, arguments: given }, index) => (
          <pre key={index} class="tool-call">
            <EscapedText>{`${name}(${given})`}</EscapedText>
          </pre>
        )),
      ];
    }
    case 'unanswered':
      return [
        [
          <strong key="turn">Turn {entry.turn} got no reply </strong>,
          <small key="cost">{turnFacts(entry).join(' · ')}</small>,
        ],
      ];
    case 'said':
      return ['Said to the user', quote(entry.text)];
    case 'unfit':
      return [
        `${entry.name ? `The call to ${entry.name}` : 'The answer'} went back to the model`,
        <Notice key="why" tone="waiting">
          <EscapedText>{entry.problem}</EscapedText>
        </Notice>,
      ];
    case 'ruled': {
      const [tone, label] = POLICY_DECISION_BADGES[entry.decision];
      const by = entry.policy === null ? 'by default' : `by the policy ${entry.policy}`;
      return [
        [
          `${entry.tool} `,
          <Badge key="decision" tone={tone}>
            {label}
          </Badge>,
          ` ${by}`,
        ],
        quote(entry.reason),
      ];
    }
    case 'waiting':
      return [`It ${describeWait(entry.wait)}`];
    case 'decided':
      return [
        [
          <Badge key="decision" tone={entry.approved ? 'completed' : 'failed'}>
            {entry.approved ? 'approved' : 'rejected'}
          </Badge>,
          ` by ${entry.by}`,
        ],
        quote(entry.comment),
      ];
    case 'ignored':
      return [`Passed over an earlier ${entry.event} event`, quote(entry.problem)];
  }
}
