// Renders one field of a form that is generated from a JSON Schema, including the fields nested in it.
import type { TargetedClipboardEvent, TargetedKeyboardEvent, VNode } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { FORMAT_EXAMPLES, showJsonPath } from '../../schema/messages.ts';
import type { JsonPath } from '../../schema/pointer.ts';
import { Icon } from '../components/icon.tsx';
import { TextWithCode } from '../components/text.tsx';
import { type FieldDraft, type FieldErrors, hasDefault, initialDraft, WITHHELD, WITHHELD_MESSAGE } from './draft.ts';
import { type FieldShape, fieldHint } from './shape.ts';

/** Without this, the browser saves typed text in the tab's history, even if the text is sensitive. */
const NO_AUTOCOMPLETE = { autocomplete: 'off' };

interface FieldProps {
  label: string;
  shape: FieldShape;
  required: boolean;
  path: JsonPath;
  draft: FieldDraft;
  errors: FieldErrors;
  onChange(draft: FieldDraft): void;
  /** Set only for an item of a list. */
  onRemove?(): void;
}

export function FormField(props: FieldProps): VNode {
  const { label, shape, required, path, draft, errors, onChange } = props;
  const id = useId();
  const reported = errors.get(showJsonPath(path));
  const error = draft === WITHHELD ? WITHHELD_MESSAGE : reported === WITHHELD_MESSAGE ? undefined : reported;
  const isGroup = shape.control === 'object' || shape.control === 'list';
  // An object with a default cannot be removed: the server would fill in the default for the missing object.
  const isMandatory = required || (shape.control === 'object' && hasDefault(shape) && !shape.nullable);
  const remove = props.onRemove ?? (isGroup && !isMandatory && draft !== null && (() => onChange(null)));
  const Label = isGroup ? 'span' : 'label';
  const isEmptied = hasDefault(shape) && (draft === null || draft === '');
  const hint =
    fieldHint(shape, shape.control === 'json' ? ['as JSON'] : []) +
    (isEmptied ? ' · Left empty, it does not get its default.' : '');
  const ariaAttributes = {
    'aria-labelledby': `${id}-name`,
    'aria-describedby': `${id}-about`,
    'aria-invalid': !!error,
  };
  const isRoot = path.length === 0;
  return (
    <div class="field">
      <div class="row" hidden={isRoot && isGroup}>
        <Label id={`${id}-name`} class="name" for={isGroup ? undefined : id}>
          {label}
        </Label>
        {!isMandatory && <small>optional</small>}
        {remove && (
          <button type="button" class="quiet small remove" aria-label={`Remove ${label}`} onClick={remove}>
            Remove
          </button>
        )}
      </div>
      {isGroup ? (
        <fieldset class={isRoot ? 'stack' : 'stack nested'} tabIndex={-1} {...ariaAttributes}>
          <GroupFields {...props} />
        </fieldset>
      ) : (
        <Control {...props} attributes={{ id, 'aria-required': required, ...ariaAttributes, ...NO_AUTOCOMPLETE }} />
      )}
      <p id={`${id}-about`} class={error ? 'hint color-red' : 'hint'}>
        {error ? <TextWithCode text={error} /> : hint}
      </p>
      {draft === WITHHELD && !required && (
        <button type="button" class="add small" onClick={() => onChange('')}>
          Leave {label} empty
        </button>
      )}
    </div>
  );
}

function GroupFields({ label, shape, path, draft, errors, onChange }: FieldProps): VNode {
  const parts = (draft ?? []) as FieldDraft[];
  const childProps = (index: number, key: string | number): Omit<FieldProps, 'label' | 'shape' | 'required'> => ({
    path: [...path, key],
    draft: parts[index] as FieldDraft,
    errors,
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
            {...childProps(index, index)}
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
        <FormField
          key={name}
          label={String(member.shape.schema.title ?? name)}
          {...member}
          {...childProps(index, name)}
        />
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
  // This is not type="number", which rounds long integers and changes its value when the mouse wheel turns.
  if (shape.control === 'number') return <input {...common} class="number-input" />;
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
 * The control for a string that may have one line or several. Enter alone does not add the first line break, because a
 * stray one after an account number is invisible. It is a `textarea`, because an `input` would join pasted lines.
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
  // A cell copied from a spreadsheet ends with a line break, which is dropped here.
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
