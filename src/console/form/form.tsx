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
/** The server's words for a value that fails its schema. The place and the cause follow. */
const SCHEMA_ERROR_PREFIX = /^Invalid (?:input|data) for [^:]+: /;

export interface SchemaForm {
  view: VNode;
  /** Gives the value to `send`, unless a field is wrong. A refusal of the value is shown at its field. */
  submit(send: (value: Json) => Promise<unknown>): Promise<void>;
  /** Forgets what was typed. */
  clear(): void;
}

/** What has been typed, with the schema that it was typed for. */
interface FormState {
  schema: Schema;
  asJson: boolean;
  draft: FieldDraft;
  leftovers: UnmatchedText[];
}

/** What is typed is kept under `name`. */
export function useSchemaForm(name: string, label: string, given: Schema): SchemaForm {
  const version = JSON.stringify(given);
  const [schema, fields] = useMemo((): [Schema, FieldShape] => [given, fieldShapeOf(given)], [version]);
  const [kept, keep] = useStoredDraft<FormState>(name, (typed) => withoutSensitiveText(typed, fields));
  const state = useMemo(
    () => (kept ? migrateToSchema(kept, schema, fields) : initialState(schema, fields)),
    [kept, fields],
  );
  // The new schema may mark a field that is already in storage.
  useEffect(() => void (kept && kept !== state && keep(state)), [state]);
  const { asJson, draft, leftovers } = state;
  const shape = asJson ? AS_JSON : fields;
  const [problems, setProblems] = useState<FieldErrors>(new Map());
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => element.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus(), [problems]);

  function toggle(): void {
    const [next, losses] = toggleJsonMode(state, fields);
    setProblems(losses);
    if (losses.size === 0) keep(next);
  }

  async function submit(send: (value: Json) => Promise<unknown>): Promise<void> {
    const found: FieldErrors = new Map();
    const value = parseDraft(draft, shape, true, [], found);
    setProblems(found);
    if (found.size > 0) return;
    try {
      await send(value as Json);
    } catch (error) {
      if (!(error instanceof ApiError && SCHEMA_ERROR_PREFIX.test(error.message))) throw error;
      const text = error.message.replace(SCHEMA_ERROR_PREFIX, '');
      const place = fieldPaths(draft, shape).find((each) => each && text.startsWith(`${each}: `));
      setProblems(new Map([place ? [place, text.slice(place.length + 2)] : ['', text]]));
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
        problems={problems}
        onChange={(changed) => keep({ ...state, draft: changed })}
      />
      {leftovers.length > 0 && (
        <Notice tone="waiting">
          A new release has changed this form. It has no place for these, so they will not be sent:
          {leftovers.map(([place, text], index) => (
            <p key={index}>
              <strong>{place}</strong> <EscapedText>{text}</EscapedText>
            </p>
          ))}
        </Notice>
      )}
    </div>
  );
  return { view, submit, clear: () => keep(undefined) };
}

function initialState(schema: Schema, fields: FieldShape): FormState {
  const draft = initialDraft(fields, true);
  return { schema, asJson: false, draft: fields.control === 'json' ? draft || '{}' : draft, leftovers: [] };
}

/** A deploy may change the schema under an open form. */
function migrateToSchema(typed: FormState, schema: Schema, fields: FieldShape): FormState {
  if (typed.schema === schema) return typed;
  const old = fieldShapeOf(typed.schema);
  if (typed.asJson || old.control === 'json') return { ...typed, schema, asJson: fields.control !== 'json' };
  const leftovers = [...typed.leftovers];
  const draft = migrateDraft(
    typed.draft,
    { shape: old, required: true },
    { shape: fields, required: true },
    [],
    leftovers,
  );
  return { schema, asJson: false, draft, leftovers };
}

/** From fields to JSON or back, with what that would lose. */
function toggleJsonMode(typed: FormState, fields: FieldShape): [FormState, FieldErrors] {
  const { asJson, draft } = typed;
  const found: FieldErrors = new Map();
  const value = parseDraft(draft, asJson ? AS_JSON : fields, true, [], found);
  const next = asJson ? initialDraft(fields, true, value) : JSON.stringify(value ?? {}, null, 2);
  if (asJson && value !== undefined && !containsValue(parseDraft(next, fields, true, [], new Map()), value)) {
    found.set('', 'The fields cannot show all of this value, so it stays JSON.');
  }
  // A field that is merely empty loses nothing by the switch.
  return [
    { ...typed, asJson: !asJson, draft: next },
    new Map([...found].filter(([, problem]) => problem !== REQUIRED_MESSAGE)),
  ];
}

function withoutSensitiveText(typed: FormState, fields: FieldShape): FormState {
  const taint = marksOf(typed.schema);
  // As fields, the parts of JSON text that are not sensitive can be kept.
  const [asFields, losses] = typed.asJson && isSensitive(taint) ? toggleJsonMode(typed, fields) : [];
  const { schema, asJson, draft } = asFields && losses?.size === 0 ? asFields : typed;
  const whole = { shape: asJson ? AS_JSON : fields, required: true };
  // The marks of the fields that the leftovers came from are no longer known.
  return { schema, asJson, draft: withoutSensitive(draft, whole, taint), leftovers: [] };
}
