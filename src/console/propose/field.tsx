// A text field that edits one key of a step, or one variable, in a proposal.
import type { VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { EditableVariable, FieldEdit } from '../../plan/proposal.ts';
import { TextWithCode } from '../components/text.tsx';
import { editTargetKey, type PreviewState, type ProposalDraft } from './draft.ts';

export interface EditingProps {
  draft: ProposalDraft;
  previewState: PreviewState;
}

interface FieldProps extends EditingProps {
  original: FieldEdit | EditableVariable;
  label: string;
  placeholder?: string;
  /** Whether Enter starts a new line. */
  isYaml?: boolean;
}

export function EditField({ draft, previewState, original, label, placeholder, isYaml }: FieldProps): VNode {
  const id = useId();
  const { text } = draft.current(original);
  const area = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => updateTextInPlace(area.current as HTMLTextAreaElement, text));
  const [, problem] = previewState.rejected.find(([edit]) => editTargetKey(edit) === editTargetKey(original)) ?? [];
  return (
    <div class="field edit-field">
      <div class="row">
        <label class="name" for={id}>
          {label}
        </label>
        {text !== original.text && (
          <button type="button" class="quiet small" aria-label={`Undo ${label}`} onClick={() => draft.drop(original)}>
            Undo
          </button>
        )}
      </div>
      <textarea
        id={id}
        rows={Math.min(text.split('\n').length, 16)}
        ref={area}
        placeholder={placeholder}
        spellcheck={false}
        autocapitalize="off"
        aria-invalid={problem !== undefined}
        aria-describedby={problem && `${id}-problem`}
        onKeyDown={(event) => event.key === 'Enter' && !isYaml && event.preventDefault()}
        onInput={(event) => draft.change(original, { text: event.currentTarget.value })}
      />
      {problem && (
        <p id={`${id}-problem`} class="hint color-red">
          <TextWithCode text={problem} />
        </p>
      )}
    </div>
  );
}

/** Replaces only the part of the text that differs. Setting `value` would move the caret to the end during typing. */
function updateTextInPlace(area: HTMLTextAreaElement, text: string): void {
  const old = area.value;
  if (old === text) return;
  const shortest = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < shortest && old[start] === text[start]) start++;
  while (start + end < shortest && old.at(-1 - end) === text.at(-1 - end)) end++;
  area.setRangeText(text.slice(start, text.length - end), start, old.length - end);
}
