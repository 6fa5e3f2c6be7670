// A form that is generated from a JSON Schema, for a run's input or an approval's data. The user can switch between
// fields and raw JSON, and what is typed survives a reload and a change of the schema.
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { isSensitive } from '../../sensitive/index.ts';
import { marksOf } from '../../sensitive/schema-marks.ts';
import { ApiError } from '../api/client.ts';
import { Notice } from '../components/status.tsx';
import { EscapedText } from '../components/value.tsx';
import {
  containsValue,
  type FieldDraft,
  type FieldErrors,
  fieldPaths,
  initialDraft,
  parseDraft,
  REQUIRED_MESSAGE,
} from './draft.ts';
import { useStoredDraft } from './draft-storage.ts';
import { FormField } from './field.tsx';
import { migrateDraft, type UnmatchedText, withoutSensitive } from './migrate-draft.ts';
import { type FieldShape, fieldShapeOf } from './shape.ts';

const AS_JSON: FieldShape = { control: 'json', schema: {}, nullable: false };
/** How the server's message starts when a value fails its schema. The field's path and the reason follow. */
const SCHEMA_ERROR_PREFIX = /^Invalid (?:input|data) for [^:]+: /;

export interface SchemaForm {
  view: VNode;
  /**
   * Calls `send` with the value, unless a field is invalid. If the server rejects the value, its error is shown at the
   * field.
   */
  submit(send: (value: Json) => Promise<unknown>): Promise<void>;
  /** Clears the form. */
  clear(): void;
}

/** What has been typed, and the schema that it was typed for. */
interface FormState {
  schema: Schema;
  asJson: boolean;
  draft: FieldDraft;
  /** Text that was typed for an earlier schema, and that the current one has no field for. */
  leftovers: UnmatchedText[];
}

/** Creates a form for a schema. `name` is the key under which its draft is stored. */
export function useSchemaForm(name: string, label: string, latestSchema: Schema): SchemaForm {
  const version = JSON.stringify(latestSchema);
  const [schema, fields] = useMemo((): [Schema, FieldShape] => [latestSchema, fieldShapeOf(latestSchema)], [version]);
  const [stored, store] = useStoredDraft<FormState>(name, (state) => withoutSensitiveText(state, fields));
  const state = useMemo(
    () => (stored ? migrateToSchema(stored, schema, fields) : initialState(schema, fields)),
    [stored, fields],
  );
  // The draft is stored again after a schema change, because the new schema may mark a stored field as sensitive.
  useEffect(() => void (stored && stored !== state && store(state)), [state]);
  const { asJson, draft, leftovers } = state;
  const shape = asJson ? AS_JSON : fields;
  const [errors, setErrors] = useState<FieldErrors>(new Map());
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => element.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus(), [errors]);

  function toggle(): void {
    const [next, lossErrors] = toggleJsonMode(state, fields);
    setErrors(lossErrors);
    if (lossErrors.size === 0) store(next);
  }

  async function submit(send: (value: Json) => Promise<unknown>): Promise<void> {
    const newErrors: FieldErrors = new Map();
    const value = parseDraft(draft, shape, true, [], newErrors);
    setErrors(newErrors);
    if (newErrors.size > 0) return;
    try {
      await send(value as Json);
    } catch (error) {
      if (!(error instanceof ApiError && SCHEMA_ERROR_PREFIX.test(error.message))) throw error;
      const text = error.message.replace(SCHEMA_ERROR_PREFIX, '');
      const path = fieldPaths(draft, shape).find((each) => each && text.startsWith(`${each}: `));
      setErrors(new Map([path ? [path, text.slice(path.length + 2)] : ['', text]]));
    }
  }

  const view = (
    <div class="schema-form" ref={element}>
      {fields.control !== 'json' && (
        <button type="button" class="quiet small switch" aria-pressed={asJson} onClick={toggle}>
          Edit as JSON
        </button>
      )}
      <FormField
        label={label}
        shape={shape}
        required
        path={[]}
        draft={draft}
        errors={errors}
        onChange={(changed) => store({ ...state, draft: changed })}
      />
      {leftovers.length > 0 && (
        <Notice tone="waiting">
          A new release has changed this form. It has no place for these, so they will not be sent:
          {leftovers.map(([path, text], index) => (
            <p key={index}>
              <strong>{path}</strong> <EscapedText>{text}</EscapedText>
            </p>
          ))}
        </Notice>
      )}
    </div>
  );
  return { view, submit, clear: () => store(undefined) };
}

function initialState(schema: Schema, fields: FieldShape): FormState {
  const draft = initialDraft(fields, true);
  return { schema, asJson: false, draft: fields.control === 'json' ? draft || '{}' : draft, leftovers: [] };
}

/** Moves the state to the current schema, which a deploy may have changed while the form was open. */
function migrateToSchema(state: FormState, schema: Schema, fields: FieldShape): FormState {
  if (state.schema === schema) return state;
  const old = fieldShapeOf(state.schema);
  if (state.asJson || old.control === 'json') return { ...state, schema, asJson: fields.control !== 'json' };
  const leftovers = [...state.leftovers];
  const draft = migrateDraft(
    state.draft,
    { shape: old, required: true },
    { shape: fields, required: true },
    [],
    leftovers,
  );
  return { schema, asJson: false, draft, leftovers };
}

/** Switches between fields and JSON. Also returns errors for whatever the switch would lose. */
function toggleJsonMode(state: FormState, fields: FieldShape): [FormState, FieldErrors] {
  const { asJson, draft } = state;
  const newErrors: FieldErrors = new Map();
  const value = parseDraft(draft, asJson ? AS_JSON : fields, true, [], newErrors);
  const next = asJson ? initialDraft(fields, true, value) : JSON.stringify(value ?? {}, null, 2);
  if (asJson && value !== undefined && !containsValue(parseDraft(next, fields, true, [], new Map()), value)) {
    newErrors.set('', 'The fields cannot show all of this value, so it stays JSON.');
  }
  // A required field that is empty does not block the switch, because nothing is lost.
  return [
    { ...state, asJson: !asJson, draft: next },
    new Map([...newErrors].filter(([, message]) => message !== REQUIRED_MESSAGE)),
  ];
}

function withoutSensitiveText(state: FormState, fields: FieldShape): FormState {
  const taint = marksOf(state.schema);
  // JSON text is converted to fields if possible, so that its non-sensitive parts can be stored.
  const [asFields, lossErrors] = state.asJson && isSensitive(taint) ? toggleJsonMode(state, fields) : [];
  const { schema, asJson, draft } = asFields && lossErrors?.size === 0 ? asFields : state;
  const root = { shape: asJson ? AS_JSON : fields, required: true };
  // Unmatched text is never stored, because it is no longer known whether its fields were sensitive.
  return { schema, asJson, draft: withoutSensitive(draft, root, taint), leftovers: [] };
}
