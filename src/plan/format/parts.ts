// The building blocks of the YAML format's schemas. `x-expected` supplies the wording of a diagnostic: "Expected …, but
// found …".
import {
  type Static,
  type TObject,
  type TOptionalWithFlag,
  type TProperties,
  type TSchema,
  type TUnsafe,
  Type,
} from '@sinclair/typebox';
import type { Json } from '../../expr/value.ts';
import { DURATION_PATTERN } from '../duration.ts';
import type { Schema } from '../reference.ts';

/** A mapping that has these keys and no others. Diagnostics refer to it by its title. */
export function mapping<P extends TProperties>(title: string, properties: P): TObject<P> {
  return Type.Object(properties, { title, additionalProperties: false });
}

/**
 * Combines schemas of different JSON types into one. Unlike with `anyOf`, a value is then checked only against the
 * schema for its own type, which gives clearer errors.
 */
export function either<T extends TSchema[]>(...forms: T): TUnsafe<Static<T[number]>> {
  return Type.Unsafe(Object.assign({}, ...forms, { type: forms.map((form) => form.type) }));
}

export function choice<const T extends string>(...values: T[]): TUnsafe<T> {
  return Type.Unsafe({ enum: values });
}

export function required<T extends TSchema>(schema: T, description: string): T {
  return { ...schema, description };
}

export function optional<T extends TSchema>(schema: T, description: string): TOptionalWithFlag<T, true> {
  return Type.Optional(required(schema, description));
}

export function listOf<T extends TSchema>(item: T): TUnsafe<Static<T>[]> {
  return Type.Unsafe({ type: 'array', items: item, minItems: 1 });
}

export function mapOf<T extends TSchema>(value: T): TUnsafe<Record<string, Static<T>>> {
  return Type.Unsafe({ type: 'object', additionalProperties: value });
}

export const Anything = Type.Unsafe<Json>({});
export const Text = Type.String({ minLength: 1 });
export const Count = Type.Integer({ minimum: 1, maximum: Number.MAX_SAFE_INTEGER });
export const Condition = Type.Unsafe<string | boolean>({ type: ['string', 'boolean'], 'x-expected': 'a condition' });
export const JsonSchema = Type.Unsafe<Schema>({ title: 'a JSON Schema' });

export const Identifier = Type.String({
  pattern: String.raw`^[\p{L}_][\p{L}\p{M}\p{Nd}_]*$`,
  'x-expected': 'an identifier (letters, digits and _, with no digit first)',
});

export const Duration = Type.String({
  pattern: DURATION_PATTERN.source,
  'x-expected': 'a duration with its unit (500ms, 30s, 5m, 2h or 3d)',
});

export const TextFile = mapping('a text file', {
  file: required(Text, 'A file that holds the text, relative to this file.'),
});
export const LongText = either(Type.String(), TextFile);

// A type cannot be inferred from a recursive schema, so `RawStep` declares the types of nested steps by hand.
export const InnerStep = Type.Unsafe<unknown>({ type: 'object', allOf: [{ $ref: '#/definitions/step' }] });
export const Steps = listOf(Type.Unsafe<unknown>({ ...InnerStep, title: 'a step', required: ['id'] }));

export const Command = {
  ...listOf(Type.String()),
  'x-expected': 'a list of a program and its arguments, such as [python3, ./x.py]',
};

export const ErrorCodes = listOf(Text);

export const RetryFormat = mapping('retry', {
  attempts: optional(Count, 'How many attempts, the first included. Default: 3.'),
  delay: optional(Duration, 'The pause before the second attempt. Default: 500ms.'),
  backoff: optional(Type.Number({ minimum: 1 }), 'What the pause is multiplied by after each attempt. Default: 2.'),
  errors: optional(ErrorCodes, 'Retry only after an error with one of these codes.'),
});

export type RawText = Static<typeof LongText>;
export type RawRetry = Static<typeof RetryFormat>;
