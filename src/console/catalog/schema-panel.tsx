// Shows a definition's input or output schema as a nested list of fields, with a switch to the raw JSON Schema.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isObject, type Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { pluralize } from '../../plan/wording.ts';
import { Panel } from '../components/page.tsx';
import { Badge } from '../components/status.tsx';
import { TextWithCode } from '../components/text.tsx';
import { describeFieldType, type FieldShape, fieldHint, fieldShapeOf, type ObjectField } from '../form/shape.ts';

const INITIALLY_OPEN_LEVELS = 2;

export function SchemaPanel({ title, schema }: { title: string; schema: Schema | null }): VNode {
  const [showsRaw, setShowsRaw] = useState(false);
  if (schema === null) {
    return (
      <Panel title={title}>
        <p class="hint">No schema is declared.</p>
      </Panel>
    );
  }
  const shape = fieldShapeOf(schema);
  const toggle = (
    <button type="button" class="quiet small" aria-pressed={showsRaw} onClick={() => setShowsRaw(!showsRaw)}>
      Schema
    </button>
  );
  const isRecord = shape.control === 'object' && shape.members.length > 0 && !isSensitive(shape) && !shape.nullable;
  return (
    <Panel title={title} aside={toggle} flush>
      {showsRaw ? (
        <pre class="padded">{JSON.stringify(schema, null, 2)}</pre>
      ) : (
        <>
          {isRecord && !hasNoAnnotations(shape) && (
            <p class="padded hint">
              <TextWithCode text={fieldHint(shape)} />
            </p>
          )}
          <FieldRows
            root={schema}
            members={isRecord ? childRows(schema, shape) : [{ name: title.toLowerCase(), required: true, shape }]}
          />
        </>
      )}
    </Panel>
  );
}

const UNIONS = { anyOf: 'option', oneOf: 'option', allOf: 'part' };

const isSensitive = ({ schema }: FieldShape): boolean => schema['x-sensitive'] === true;

/** Whether a schema has no description, limits or sensitive mark, so that its type and fields say everything. */
const hasNoAnnotations = (shape: FieldShape): boolean => !isSensitive(shape) && fieldHint(shape) === '';

/** The rows to nest under a value: its fields, and its other subschemas, such as list items and union branches. */
function childRows(root: Schema, shape: FieldShape): ObjectField[] {
  const { schema } = shape;
  const row = (name: string, part: Json, required = true): ObjectField => ({
    name,
    required,
    shape: fieldShapeOf(root, part),
  });
  const rowsOf = (parts: Json | undefined, nameOf: (key: string) => string): ObjectField[] =>
    Object.entries(parts ?? {}).flatMap(([key, part]) => (isObject(part) ? row(nameOf(key), part) : []));
  if (shape.control === 'list') {
    const { item } = shape;
    // An item without annotations needs no row, because the list's type ("list of string") already names it.
    return hasNoAnnotations(item) && item.control !== 'list' && item.control !== 'json'
      ? childRows(root, item)
      : [{ name: 'each item', required: true, shape: item }];
  }
  const required = Array.isArray(schema.required) ? schema.required : [];
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([name, part]) =>
      part === false ? [] : row(name, part, required.includes(name)),
    ),
    ...rowsOf(schema.patternProperties, (pattern) => `each field that matches ${pattern}`),
    ...rowsOf([schema.additionalProperties ?? null], () => (schema.properties ? 'each other field' : 'each field')),
    ...rowsOf(schema.prefixItems, (index) => `item ${Number(index) + 1}`),
    ...rowsOf([schema.items ?? null], () => (schema.prefixItems ? 'each other item' : 'each item')),
    ...Object.entries(UNIONS).flatMap(([key, noun]) => rowsOf(schema[key], (index) => `${noun} ${Number(index) + 1}`)),
  ];
}

function FieldRows({
  root,
  members,
  depth = 0,
}: {
  root: Schema;
  members: ObjectField[];
  depth?: number;
}): VNode | null {
  const [first] = members;
  const isOneRow = first !== undefined && members.length === 1 && childRows(root, first.shape).length === 0;
  const [isOpen, setOpen] = useState(depth < INITIALLY_OPEN_LEVELS || isOneRow);
  if (members.length === 0) return null;
  if (!isOpen)
    return (
      <button type="button" class="small" onClick={() => setOpen(true)}>
        Show {pluralize(members.length, 'field')}
      </button>
    );
  return (
    <ul class="lines">
      {members.map(({ name, required, shape }) => (
        <li key={name}>
          <div class="row">
            <strong class="mono">{name}</strong>
            <span class="mono color-blue">{describeFieldType(shape)}</span>
            {!required && <small>optional</small>}
            {isSensitive(shape) && <Badge tone="waiting">sensitive</Badge>}
          </div>
          <p class="hint">
            <TextWithCode text={fieldHint(shape)} />
          </p>
          <FieldRows root={root} members={childRows(root, shape)} depth={depth + 1} />
        </li>
      ))}
    </ul>
  );
}
