// Converts an agent's messages to the format of the AI SDK's providers.
import type {
  LanguageModelV3Content,
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3TextPart,
} from '@ai-sdk/provider';
import type { Message, MessagePart, ModelRequest, PromptMessage, Reply } from '../../../engine/agent/messages.ts';
import { isObject } from '../../../expr/value.ts';
import { ModelError } from './failure.ts';
import { wireName } from './functions.ts';

type AssistantParts = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];

const DATA_URL = /^data:(image\/[\w.+-]+)(?:;[\w=-]+)*;base64,/i;

export function toPrompt({ system, messages, reminder }: ModelRequest): LanguageModelV3Message[] {
  // Many endpoints take one system message, and only at the start.
  const systemMessages = messages.flatMap((message) => (message.role === 'system' ? textOf(message) : []));
  const systemText = [...systemMessages, system].filter((text) => text !== '').join('\n\n');
  const closing: Message[] = reminder ? [{ role: 'user', content: reminder }] : [];
  const rest = [...messages, ...closing].flatMap(toMessage);
  return systemText ? [{ role: 'system', content: systemText }, ...rest] : rest;
}

function toMessage(message: Message): LanguageModelV3Message | [] {
  switch (message.role) {
    case 'system':
      return [];
    case 'user':
      return { role: 'user', content: partsOf(message).map(toPart) };
    case 'assistant':
      return { role: 'assistant', content: [{ type: 'text', text: textOf(message) }] };
    case 'model':
      return { role: 'assistant', content: echoOf(message.reply) };
    case 'tool':
      return {
        role: 'tool',
        content: message.results.map(({ id, name, text, isError }) => ({
          type: 'tool-result',
          toolCallId: id,
          toolName: wireName(name),
          output: { type: isError ? 'error-text' : 'text', value: text },
        })),
      };
  }
}

function partsOf({ content }: PromptMessage): MessagePart[] {
  return typeof content === 'string' ? [{ text: content }] : content;
}

function textOf(message: PromptMessage): string {
  const texts = partsOf(message).map((part) => {
    if ('text' in part) return part.text;
    throw new ModelError('invalid_request', `Only a user's message can hold an image, not the ${message.role}'s.`);
  });
  return texts.join('\n');
}

/** An image's URL goes to the provider as it is. Tenon never fetches it. */
function toPart(part: MessagePart): LanguageModelV3TextPart | LanguageModelV3FilePart {
  if ('text' in part) return { type: 'text', text: part.text };
  const [head, mediaType] = DATA_URL.exec(part.image) ?? [];
  if (head && mediaType)
    return { type: 'file', mediaType: mediaType.toLowerCase(), data: part.image.slice(head.length) };
  if (/^https?:/i.test(part.image) && URL.canParse(part.image)) {
    return { type: 'file', mediaType: 'image/*', data: new URL(part.image) };
  }
  throw new ModelError('invalid_request', 'An image must be an http(s) URL, or a URL that starts data:image/…;base64,');
}

function echoOf({ text, calls, echo }: Reply): AssistantParts {
  const parts = (echo ?? [
    { type: 'text', text },
    ...calls.map((call) => ({ type: 'tool-call', toolCallId: call.id, toolName: call.name, input: call.arguments })),
  ]) as LanguageModelV3Content[];
  const sent = parts.flatMap((part): AssistantParts => {
    const providerOptions = part.providerMetadata;
    if (part.type === 'tool-call') {
      const { toolCallId, toolName, input } = part;
      return [{ type: part.type, toolCallId, toolName: wireName(toolName), input: objectIn(input), providerOptions }];
    }
    const hasContent = part.type === 'reasoning' || (part.type === 'text' && part.text.trim() !== '');
    return hasContent ? [{ type: part.type, text: part.text, providerOptions }] : [];
  });
  // Anthropic refuses an empty message.
  return sent.length > 0 ? sent : [{ type: 'text', text: '(no answer)' }];
}

/** Endpoints refuse a history in which arguments are no JSON object, even those that their own model wrote. */
function objectIn(text: string): object {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}
