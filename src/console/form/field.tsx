import type { TargetedClipboardEvent, TargetedKeyboardEvent, VNode } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { FORMAT_EXAMPLES, showJsonPath } from '../../schema/messages.ts';
import type { JsonPath } from '../../schema/pointer.ts';
import { Icon } from '../components/icon.tsx';
import { TextWithCode } from '../components/text.tsx';
import { type FieldDraft, type FieldErrors, hasDefault, initialDraft, WITHHELD, WITHHELD_MESSAGE } from './draft.ts';
import { type FieldShape, fieldHint } from './shape.ts';

/** Otherwise the browser saves what is typed with the tab's history, sensitive or not. */
const NO_AUTOCOMPLETE = { autocomplete: 'off' };

interface FieldProps {
  label: string;
  shape: FieldShape;
  required: boolean;
  path: JsonPath;
  draft: FieldDraft;
  problems: FieldErrors;
  onChange(draft: FieldDraft): void;
  /** For an item of a list. */
  onRemove?(): void;
}

export function FormField(props: FieldProps): VNode {
  const { label, shape, required, path, draft, problems, onChange } = props;
  const id = useId();
  const found = problems.get(showJsonPath(path));
  const problem = draft === WITHHELD ? WITHHELD_MESSAGE : found === WITHHELD_MESSAGE ? undefined : found;
  const isGroup = shape.control === 'object' || shape.control === 'list';
  // No value says that an object is absent, so the server would put its default in its place.
  const isNeeded = required || (shape.control === 'object' && hasDefault(shape) && !shape.nullable);
  const remove = props.onRemove ?? (isGroup && !isNeeded && draft !== null && (() => onChange(null)));
  const Name = isGroup ? 'span' : 'label';
  const isEmptied = hasDefault(shape) && (draft === null || draft === '');
  const hint =
    fieldHint(shape, shape.control === 'json' ? ['as JSON'] : []) +
    (isEmptied ? ' · Left empty, it does not get its default.' : '');
  const named = { 'aria-labelledby': `${id}-name`, 'aria-describedby': `${id}-about`, 'aria-invalid': !!problem };
  const isWhole = path.length === 0;
  return (
    <div class="field">
      <div class="row" hidden={isWhole && isGroup}>
        <Name id={`${id}-name`} class="name" for={isGroup ? undefined : id}>
          {label}
        </Name>
        {!isNeeded && <small>optional</small>}
        {remove && (
          <button type="button" class="quiet small remove" aria-label={`Remove ${label}`} onClick={remove}>
            Remove
          </button>
        )}
      </div>
      {isGroup ? (
        <fieldset class={isWhole ? 'stack' : 'stack nested'} tabIndex={-1} {...named}>
          <GroupFields {...props} />
        </fieldset>
      ) : (
        <Control {...props} attributes={{ id, 'aria-required': required, ...named, ...NO_AUTOCOMPLETE }} />
      )}
      <p id={`${id}-about`} class={problem ? 'hint ink-red' : 'hint'}>
        {problem ? <TextWithCode text={problem} /> : hint}
      </p>
      {draft === WITHHELD && !required && (
        <button type="button" class="add small" onClick={() => onChange('')}>
          Leave {label} empty
        </button>
      )}
    </div>
  );
}

function GroupFields({ label, shape, path, draft, problems, onChange }: FieldProps): VNode {
  const parts = (draft ?? []) as FieldDraft[];
  const inner = (index: number, key: string | number): Omit<FieldProps, 'label' | 'shape' | 'required'> => ({
    path: [...path, key],
    draft: parts[index] as FieldDraft,
    problems,
    onChange: (changed) => onChange(parts.with(index, changed)),
  });
  const add = (next: FieldDraft): VNode => (
    <button type="button" class="add" onClick={() => onChange(next)}>
      <Icon name="plus" /> Add {shape.control === 'list' && 'to '}
      {label}
    </button>
  );
  if (shape.control === 'list') {
    return (
      <>
        {parts.map((_, index) => (
          <FormField
            key={index}
            label={`${label} ${index + 1}`}
            shape={shape.item}
            required
            {...inner(index, index)}
            onRemove={() => onChange(parts.toSpliced(index, 1))}
          />
        ))}
        {add([...parts, initialDraft(shape.item, true)])}
      </>
    );
  }
  if (draft === null || shape.control !== 'object') return add(initialDraft(shape, true));
  return (
    <>
      {shape.members.map(({ name, ...member }, index) => (
        <FormField key={name} label={String(member.shape.schema.title ?? name)} {...member} {...inner(index, name)} />
      ))}
    </>
  );
}

function Control({ shape, draft, onChange, attributes }: FieldProps & { attributes: object }): VNode {
  const value = (draft || '') as string;
  const common = {
    ...attributes,
    value,
    onInput: ({ currentTarget }: Event) => onChange((currentTarget as HTMLInputElement).value),
  };
  if (shape.control === 'choice') {
    return (
      <select {...common}>
        <option value="">Choose…</option>
        {shape.options.map((option) => {
          const text = JSON.stringify(option);
          const word = typeof option === 'boolean' ? (option ? 'Yes' : 'No') : text;
          return (
            <option key={text} value={text}>
              {typeof option === 'string' && option ? option : word}
            </option>
          );
        })}
      </select>
    );
  }
  // Never type="number", which rounds a long integer and changes under the mouse wheel.
  if (shape.control === 'number') return <input {...common} class="figure" />;
  if (shape.control === 'json') return <textarea {...common} class="mono" rows={4} spellcheck={false} />;
  const { format } = shape.schema;
  if (!format) return <TextControl value={value} onChange={onChange} attributes={attributes} />;
  const example = FORMAT_EXAMPLES.get(format as string);
  return <input {...common} placeholder={example && `Such as ${example}`} autocapitalize="off" spellcheck={false} />;
}

interface TextProps {
  value: string;
  onChange(value: string): void;
  attributes: object;
}

/**
 * A string of which nothing says whether it is a name or a letter. It takes a line break only on purpose: one at the
 * end of an account or an order number cannot be seen. An `input` would join lines as they are pasted.
 */
function TextControl({ value, onChange, attributes }: TextProps): VNode {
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
