// The editable list of steps on the "Propose a change" page. Steps can be reordered, switched off and edited.
import type { VNode } from 'preact';
import type { EditableStep, FieldEdit, StepList } from '../../plan/proposal.ts';
import type { Ref } from '../../plan/reference.ts';
import { Icon, KindIcon } from '../components/icon.tsx';
import { Badge } from '../components/status.tsx';
import { TextWithCode } from '../components/text.tsx';
import { setQuery } from '../routing.ts';
import { EditField, type EditingProps } from './field.tsx';
import { SortableList } from './sortable.tsx';

interface StepEditorContext extends EditingProps {
  routine: Ref;
  file: string;
  /** The id of the step whose fields are shown. */
  openStep?: string;
}

const FIELD_LABELS: Record<string, [label: string, placeholder: string]> = {
  if: ['Condition', 'Always runs'],
  check: ['Check', ''],
  'repeat.until': ['Repeat until', 'Runs every round'],
  weight: ['Weight', ''],
  timeout: ['Timeout', 'None. For example, 30s'],
  fallback: ['Fallback', 'None. A step as YAML, such as value: 0'],
};

const transitionNumber = (field: string): number => Number(field.split('.')[1]);

function labelAndPlaceholder({ field, to }: FieldEdit): [label: string, placeholder: string] {
  return FIELD_LABELS[field] ?? [`Condition of transition ${transitionNumber(field) + 1}, to ${to}`, 'Always taken'];
}

export function StepLists({
  lists,
  parentName,
  editor,
}: {
  lists: StepList[];
  parentName: string;
  editor: StepEditorContext;
}): VNode {
  const { draft, routine } = editor;
  return (
    <>
      {lists.map(({ key, steps }) => {
        const byId = new Map(steps.map((step) => [step.id, step]));
        const original = { ...routine, order: [...byId.keys()] };
        return (
          <div key={key} class="edit-list">
            {lists.length > 1 && <h3>{key}</h3>}
            <SortableList
              label={`${key} of ${parentName}`}
              order={draft.current(original).order}
              onReorder={(order) => draft.change(original, { order })}
            >
              {(id, handle) => <StepCard step={byId.get(id) as EditableStep} handle={handle} editor={editor} />}
            </SortableList>
          </div>
        );
      })}
    </>
  );
}

function StepCard({ step, handle, editor }: { step: EditableStep; handle: VNode; editor: StepEditorContext }): VNode {
  const { id, kind, target, fields, transitions, lists } = step;
  const { draft, previewState, routine, file, openStep } = editor;
  const originalOf = (field: string): FieldEdit => ({
    ...routine,
    step: id,
    field,
    text: fields[field] ?? '',
    to: transitions?.[transitionNumber(field)],
  });
  const textOf = (field: string): string => draft.current(originalOf(field)).text;
  const names = Object.keys(fields).filter((field) => field !== 'enabled');
  const isOn = textOf('enabled') !== 'false';
  const switchTo = (on: boolean): void =>
    draft.change(originalOf('enabled'), {
      text: on ? (fields.enabled === 'false' ? '' : fields.enabled) : 'false',
    });
  const diagnostics =
    previewState.preview?.findings.filter((diagnostic) => diagnostic.file === file && diagnostic.step === id) ?? [];
  const hasError = diagnostics.some(({ severity }) => severity === 'error');
  return (
    <div class={`edit-card${isOn ? '' : ' off'}${hasError ? ' has-error' : ''}`}>
      <div class="edit-head">
        {handle}
        <button
          type="button"
          class="edit-title"
          aria-label={`Edit ${id}`}
          aria-expanded={openStep === id}
          onClick={() => setQuery({ step: openStep === id ? '' : id })}
        >
          <KindIcon kind={kind} />
          <span class="edit-summary">
            <span class="row">
              <strong>{id}</strong>
              <small>{target ?? kind}</small>
              {!isOn && <Badge>off</Badge>}
              {Object.keys(fields).some((field) => textOf(field) !== fields[field]) && (
                <Badge tone="running">edited</Badge>
              )}
            </span>
            {(openStep === id ? [] : names.filter(textOf)).map((field) => (
              <code key={field}>
                <span class="color-muted">{field}</span> {textOf(field)}
              </code>
            ))}
          </span>
          <Icon name="chevron" />
        </button>
        <label class="checkbox" title={isOn ? 'Switch off' : 'Switch on'}>
          <input
            type="checkbox"
            aria-label={`Run ${id}`}
            checked={isOn}
            onChange={(event) => switchTo(event.currentTarget.checked)}
          />
        </label>
      </div>
      {openStep === id && (
        <div class="edit-fields">
          {names.map((field) => {
            const [label, placeholder] = labelAndPlaceholder(originalOf(field));
            const props = { draft, previewState, label, placeholder, isYaml: field === 'fallback' };
            return <EditField key={field} original={originalOf(field)} {...props} />;
          })}
        </div>
      )}
      {diagnostics.map(({ severity, message }, index) => (
        <p key={index} class={`hint edit-diagnostic ${severity === 'error' ? 'color-red' : 'color-amber'}`}>
          <TextWithCode text={message} />
        </p>
      ))}
      <StepLists lists={lists} parentName={id} editor={editor} />
    </div>
  );
}
