// A page as the AI SDK's docs have users write one. Its address gives the API, the token and the conversation.
import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import { createElement as h } from 'react';
import { createRoot } from 'react-dom/client';

const { api, id, ...headers } = Object.fromEntries(new URLSearchParams(location.search));
const transport = new DefaultChatTransport({ api, headers });
const show = (part) => part.text ?? `[${Object.values(part.data).join(' ')}]`;
function onFinish() {
  document.title += '.';
}

function Page() {
  const { messages, status, error, sendMessage, regenerate } = useChat({ id, transport, resume: true, onFinish });
  return h(
    'main',
    { 'data-status': status },
    messages.map((message) => h('p', { key: message.id }, message.parts.map(show).join(' '))),
    h('output', null, error?.message),
    h('form', { action: (form) => void sendMessage({ text: form.get('text') }) }, h('input', { name: 'text' })),
    h('button', { type: 'button', onClick: () => regenerate() }, 'Again'),
  );
}

createRoot(document.body.appendChild(document.createElement('div'))).render(h(Page));
