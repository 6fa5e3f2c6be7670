// Lowers `chat`, and adds a conversation's message to the input of the definition that has it.
import { isObject, type JsonObject } from '../../expr/value.ts';
import type { ChatSettings } from '../../plan/definition.ts';
import type { RawEntryPoint } from '../../plan/format/files.ts';
import type { Schema } from '../../plan/reference.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import { isSubtype, membersOf, STRING, type Type, typeOfSchema } from '../../types/index.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';
import { type Lowering, omitUndefined } from './lowering.ts';

export function lowerChat({ chat }: RawEntryPoint, top: Place, lowering: Lowering): ChatSettings | undefined {
  const place = childPlace(top, 'chat');
  if (lowering.hasErrorAt(place)) return lowering.placeholder({ state: lowering.placeholder({}, place) }, place);
  if (!chat) return undefined;
  const raw = chat === true ? {} : chat;
  const state = lowerState(raw.state, childPlace(place, 'state'), lowering);
  const remember = lowering.expression(raw.remember, childPlace(place, 'remember'));
  if (state === undefined && raw.remember) {
    const hint = 'Declare the fields under `state`, as in `state: { type: object, properties: { … } }`.';
    lowering.reportMisplaced(childPlace(place, 'remember'), '`remember` needs `state` beside it.', hint);
    return lowering.placeholder({ state: lowering.placeholder({}, place), remember }, place);
  }
  return lowering.origins.set(omitUndefined({ state, remember }), place);
}

function lowerState(raw: Schema | undefined, place: Place, lowering: Lowering): Schema | undefined {
  const state = lowering.schema(raw, place);
  if (state === undefined || lowering.origins.isBroken(state)) return state;
  if (!isObjectType(typeOfSchema(state, 'read'))) {
    return refuse(place, '`state` must describe an object.', 'Give it `type: object` and `properties`.', lowering);
  }
  const first = validateWithDefaults(state, {});
  if (first.ok) return state;
  const message = `A new conversation has only the defaults of \`state\`, and they do not fit it: ${first.problem}.`;
  return refuse(place, message, 'Give each required field a `default`, or make it optional.', lowering);
}

/** Lowers the `input` of a definition with `chat`, which gains `message` and `attachments`. */
export function lowerChatInput(raw: Schema | undefined, chat: ChatSettings, top: Place, lowering: Lowering): Schema {
  const place = childPlace(top, 'input');
  if (lowering.origins.isBroken(chat)) return lowering.placeholder({}, place);
  let declaresAttachments = false;
  const input = lowering.schema(raw === undefined || raw === true ? {} : raw, place, (root) => {
    declaresAttachments = isObject(root.properties) && Object.hasOwn(root.properties, 'attachments');
    addMessage(root);
  }) as Schema;
  if (lowering.origins.isBroken(input)) return input;
  if (declaresAttachments) {
    const at = childPlace(place, 'properties', 'attachments');
    return refuse(at, '`chat` adds `attachments` to the input itself.', 'Give this field another name.', lowering);
  }
  if (takesMessage(typeOfSchema(input, 'read'))) return input;
  const message = 'With `chat`, `input` must be an object that can hold `attachments` and a string as `message`.';
  return refuse(place, message, 'Leave both out: `chat` adds them to the `properties` at the top.', lowering);
}

function addMessage(root: JsonObject): void {
  const { message = {}, ...others } = isObject(root.properties) ? root.properties : {};
  const required = Array.isArray(root.required) ? root.required : [];
  root.type ??= 'object';
  root.required = required.includes('message') ? required : ['message', ...required];
  // The author's own schema is changed in place, since its identity says where its sensitive mark is written.
  if (isObject(message)) message.type ??= 'string';
  root.properties = {
    message: message === true ? { type: 'string' } : message,
    ...others,
    attachments: { type: 'array', default: [], maxItems: 0 },
  };
}

function isObjectType(type: Type): boolean {
  return type.kind !== 'never' && membersOf(type).every(({ kind }) => kind === 'object');
}

function takesMessage(input: Type): boolean {
  const fits = (member: Type): boolean => {
    const message = member.kind === 'object' && member.fields.get('message');
    return !!message && message.kind !== 'never' && isSubtype(message, STRING);
  };
  return isObjectType(input) && membersOf(input).every(fits);
}

/** Reports a schema, and returns a placeholder for it. */
function refuse(at: Place, message: string, hint: string, lowering: Lowering): Schema {
  lowering.report({ code: 'invalid-value', at, message, hint });
  return lowering.placeholder({}, at);
}
