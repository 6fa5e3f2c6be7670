// Shows data from runs: untrusted text, JSON values and errors.
import type { ComponentChild, ComponentChildren, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Failure } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import { MASKED } from '../../plan/mask.ts';
import { Notice } from './status.tsx';
import { useShowMore } from './table.tsx';
import { TextWithCode } from './text.tsx';

/** Deeper levels are shown as JSON, because each level of nesting takes up width. */
const MAX_DEPTH = 3;
/**
 * Matches characters that are invisible or change the direction of text. Joiners are allowed, because some scripts and
 * emoji need them.
 */
const INVISIBLE_CHARACTER = /((?![\t\n\r\u200c\u200d])[\p{Cc}\p{Cf}])/u;

/** Shows text with each invisible character written as its code point, so that nothing is hidden from the reader. */
export function EscapedText({ children }: { children: string }): VNode {
  const codePoint = (character: string): VNode => (
    <mark>U+{character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}</mark>
  );
  return (
    <bdi class="text">
      {children.split(INVISIBLE_CHARACTER).map((part, index) => (index % 2 ? codePoint(part) : part))}
    </bdi>
  );
}

/** Shows a value as nested fields, with a switch to JSON. With `clipped`, `value` is only the start of a JSON text. */
export function ValueView({ title, value, clipped }: { title: string; value: Json; clipped?: boolean }): VNode {
  const [showsJson, setShowsJson] = useState(false);
  return (
    <figure class="value" aria-label={title}>
      <figcaption>
        {title}
        {clipped ? (
          ' (very large: only its start was kept)'
        ) : (
          <button type="button" class="quiet small" aria-pressed={showsJson} onClick={() => setShowsJson(!showsJson)}>
            JSON
          </button>
        )}
      </figcaption>
      {clipped ? (
        <pre>
          <EscapedText>{`${value}…`}</EscapedText>
        </pre>
      ) : showsJson ? (
        renderJson(value)
      ) : (
        renderValue(value, 0)
      )}
      <MaskHint value={value} />
    </figure>
  );
}

/** Explains the `[sensitive]` mask, if it occurs anywhere in the value. */
export function MaskHint({ value }: { value: unknown }): VNode | null {
  const isMasked = useMemo(() => JSON.stringify(value).includes(JSON.stringify(MASKED)), [value]);
  if (!isMasked) return null;
  return (
    <p class="hint mask-hint">
      {MASKED} hides data that the catalog marks as sensitive. The run has the real value, and an administrator can
      reveal it.
    </p>
  );
}

const renderJson = (value: Json): VNode => (
  <pre>
    <EscapedText>{JSON.stringify(value, null, 2)}</EscapedText>
  </pre>
);

function renderValue(value: Json, depth: number): ComponentChild {
  if (value === MASKED) return <span class="badge is-skipped">{MASKED}</span>;
  if (typeof value === 'string' && value.trim() !== '') return <EscapedText>{value}</EscapedText>;
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0) {
    return <code class="text color-blue">{JSON.stringify(value)}</code>;
  }
  return depth < MAX_DEPTH ? <Members value={value} depth={depth} /> : renderJson(value);
}

function Members({ value, depth }: { value: object; depth: number }): VNode {
  const [shown, more] = useShowMore(Object.entries(value), 100);
  return (
    <>
      <dl class="pairs">
        {shown.map(([key, member]) => (
          <div key={key}>
            <dt>
              <EscapedText>{key}</EscapedText>
            </dt>
            <dd>{renderValue(member, depth + 1)}</dd>
          </div>
        ))}
      </dl>
      {more}
    </>
  );
}

export function FailureNotice({ failure, children }: { failure: Failure; children?: ComponentChildren }): VNode {
  const { code, message, data, failedUndos = [] } = failure;
  const step = failure.path ?? failure.step;
  return (
    <Notice tone={code === 'cancelled' ? 'cancelled' : 'failed'}>
      <strong class="mono">{code}</strong>
      {step && <small> in {step}</small>}
      <p>
        <TextWithCode text={message} show={(text) => <EscapedText>{text}</EscapedText>} />
      </p>
      {data !== MASKED && <MaskHint value={message} />}
      {data !== undefined && <ValueView title="Data" value={data} />}
      {children}
      {failedUndos.map((undo) => (
        <FailureNotice key={undo.path ?? undo.step} failure={undo} />
      ))}
    </Notice>
  );
}
