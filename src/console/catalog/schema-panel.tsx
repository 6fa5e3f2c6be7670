import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isObject, type Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { pluralize } from '../../plan/wording.ts';
import { Panel } from '../components/page.tsx';
import { Badge } from '../components/status.tsx';
import { TextWithCode } from '../components/text.tsx';
import { describeFieldType, type FieldShape, fieldHint, fieldShapeOf, type ObjectField } from '../form/shape.ts';

const OPEN_LEVELS = 2;

export function SchemaPanel({ title, schema }: { title: string; schema: Schema | null }): VNode {
  const [raw, setRaw] = useState(false);
  if (schema === null) {
    return (
      <Panel title={title}>
        <p class="hint">No schema is declared.</p>
      </Panel>
    );
  }
  const shape = fieldShapeOf(schema);
  const toggle = (
    <button type="button" class="quiet small" aria-pressed={raw} onClick={() => setRaw(!raw)}>
      Schema
    </button>
  );
  const isRecord = shape.control === 'object' && shape.members.length > 0 && !isSensitive(shape) && !shape.nullable;
  return (
    <Panel title={title} aside={toggle} flush>
      {raw ? (
        <pre class="padded">{JSON.stringify(schema, null, 2)}</pre>
      ) : (
        <>
          {isRecord && !isBare(shape) && (
            <p class="padded hint">
              <TextWithCode text={fieldHint(shape)} />
            </p>
          )}
          <Members
            root={schema}
            members={isRecord ? membersOf(schema, shape) : [{ name: title.toLowerCase(), required: true, shape }]}
          />
        </>
      )}
    </Panel>
  );
}

const UNIONS = { anyOf: 'option', oneOf: 'option', allOf: 'part' };

const isSensitive = ({ schema }: FieldShape): boolean => schema['x-sensitive'] === true;

/** Whether it has nothing to say but its type and its fields. */
const isBare = (shape: FieldShape): boolean => !isSensitive(shape) && fieldHint(shape) === '';

/** The rows below a value: its fields, and whatever else its schema holds that has marks or limits of its own. */
function membersOf(root: Schema, shape: FieldShape): ObjectField[] {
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
    // The type of the list names that of a bare item already.
    return isBare(item) && item.control !== 'list' && item.control !== 'json'
      ? membersOf(root, item)
      : [{ name: 'each item', required: true, shape: item }];
  }
  const required = Array.isArray(schema.required) ? schema.required : [];
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([name, part]) =>
      part === false ? [] : row(name, part, required.includes(name)),
    ),
    ...rowsOf(schema.patternProperties, (pattern) => `each field that matches ${pattern}`),
    ...rowsOf([schema.additionalProperties ?? null], () => (schema.properties ? 'each other field' : 'each field')),
    ...rowsOf(schema.prefixItems, (at) => `item ${Number(at) + 1}`),
    ...rowsOf([schema.items ?? null], () => (schema.prefixItems ? 'each other item' : 'each item')),
    ...Object.entries(UNIONS).flatMap(([key, noun]) => rowsOf(schema[key], (at) => `${noun} ${Number(at) + 1}`)),
  ];
}

function Members({ root, members, depth = 0 }: { root: Schema; members: ObjectField[]; depth?: number }): VNode | null {
  const [first] = members;
  const isOneRow = first !== undefined && members.length === 1 && membersOf(root, first.shape).length === 0;
  const [isOpen, setOpen] = useState(depth < OPEN_LEVELS || isOneRow);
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
            <span class="mono ink-blue">{describeFieldType(shape)}</span>
            {!required && <small>optional</small>}
            {isSensitive(shape) && <Badge tone="waiting">sensitive</Badge>}
          </div>
          <p class="hint">
            <TextWithCode text={fieldHint(shape)} />
          </p>
          <Members root={root} members={membersOf(root, shape)} depth={depth + 1} />
        </li>
      ))}
    </ul>
  );
}
