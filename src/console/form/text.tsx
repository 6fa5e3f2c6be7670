import type { TargetedClipboardEvent, TargetedKeyboardEvent, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';

interface TextProps {
  value: string;
  onChange(value: string): void;
  attributes: object;
}

/**
 * A string of which nothing says whether it is a name or a letter. It takes a line break only on purpose: one at the
 * end of an account or an order number cannot be seen. An `input` would join lines as they are pasted.
 */
export function TextControl({ value, onChange, attributes }: TextProps): VNode {
  const element = useRef<HTMLTextAreaElement>(null);
  const [wasEnterIgnored, setEnterIgnored] = useState(false);
  const lines = value.split('\n').length;

  function insert(text: string): void {
    const area = element.current as HTMLTextAreaElement;
    area.setRangeText(text, area.selectionStart, area.selectionEnd, 'end');
    area.focus();
    onChange(area.value);
  }
  function onKeyDown(event: TargetedKeyboardEvent<HTMLTextAreaElement>): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || lines > 1) return;
    event.preventDefault();
    setEnterIgnored(true);
  }
  // A cell that is copied from a spreadsheet ends in a line break.
  function onPaste(event: TargetedClipboardEvent<HTMLTextAreaElement>): void {
    const [, line] = /^([^\r\n]*)[\r\n]+$/.exec(event.clipboardData?.getData('text') ?? '') ?? [];
    if (line === undefined || lines > 1) return;
    event.preventDefault();
    insert(line);
  }
  return (
    <>
      <textarea
        {...attributes}
        ref={element}
        rows={1}
        value={value}
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
      />
      {lines > 1 ? (
        <small>{lines} lines</small>
      ) : (
        wasEnterIgnored && (
          <button type="button" class="add small" onClick={() => insert('\n')}>
            Add a line break (Shift+Enter)
          </button>
        )
      )}
    </>
  );
}
