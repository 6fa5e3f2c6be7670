// The box in which the user writes a message, with the chat's other input fields above it.
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { isObject } from '../../expr/value.ts';
import { type ApiError, newRequestId } from '../api/client.ts';
import { useAsyncAction } from '../api/hooks.ts';
import type { ChatHeading } from '../api/types.ts';
import { Icon } from '../components/icon.tsx';
import { Notice } from '../components/status.tsx';
import { useStoredDraft } from '../form/draft-storage.ts';
import { useSchemaForm } from '../form/form.tsx';
import { setQuery } from '../routing.ts';
import type { LiveConversation } from './conversation.ts';

/** A message that got no response, and so may have arrived. */
interface Unconfirmed {
  id: string;
  text: string;
  /** The position of the last message before it. */
  after: number;
}

export interface Composer {
  view: VNode;
  /** Sends a text other than the one in the box. */
  send(text: string): void;
}

/** A phone's keyboard has no Shift+Enter and covers half of the page, so there Enter and focus are left alone. */
const isTouchScreen = (): boolean => matchMedia('(pointer: coarse)').matches;

export function useComposer(chat: ChatHeading | undefined, conversation: LiveConversation): Composer {
  const { name, id, messages, outgoing, isReplying } = conversation;
  const schema = chat?.input;
  const form = useSchemaForm(`chat/${name}/input`, 'Details', schema ?? true);
  const [showsFields, setShowsFields] = useState(!messages?.length && isObject(schema) && 'required' in schema);
  // A message may hold anything, so it is kept in memory and never in the browser's storage.
  const [draft = '', setDraft] = useStoredDraft<string>(`chat/${name}/message/${id}`, () => '');
  const [unconfirmed, setUnconfirmed] = useState<Unconfirmed>();
  const [sending, stopping] = [useAsyncAction(), useAsyncAction()];
  const box = useRef<HTMLTextAreaElement>(null);
  const focus = (): void => void (isTouchScreen() || box.current?.focus());
  useEffect(focus, []);

  const hasArrived =
    unconfirmed &&
    messages?.some(
      ({ role, text, position }) => role === 'user' && position > unconfirmed.after && text === unconfirmed.text,
    );
  useEffect(() => {
    if (!hasArrived) return;
    setDraft((latest) => (latest === unconfirmed.text ? undefined : latest));
    setUnconfirmed(undefined);
  }, [hasArrived]);

  function send(text: string, isFromBox: boolean): void {
    if (text === '' || conversation.isReplying || !messages) return;
    const message = { id: unconfirmed?.text === text ? unconfirmed.id : newRequestId(), text };
    async function deliver(input?: unknown): Promise<void> {
      if (isFromBox) setDraft(undefined);
      setUnconfirmed(undefined);
      setShowsFields(false);
      focus();
      // The address changes first, so that a reload finds the conversation from now on.
      setQuery({ conversation: id });
      try {
        await conversation.send({ ...message, input });
      } catch (error) {
        if ((error as ApiError).isUncertain) setUnconfirmed({ ...message, after: messages?.at(-1)?.position ?? -1 });
        if ((error as ApiError).code === 'invalid') setShowsFields(true);
        setDraft((typed) => (typed ? `${text}\n${typed}` : text));
        throw error;
      }
    }
    // The fields stay open if one of them is wrong, since nothing is delivered then.
    setShowsFields(true);
    sending.run(() => (schema ? form.submit(deliver) : deliver()));
  }

  function onKeyDown(event: KeyboardEvent): void {
    // An input method uses Enter to accept a word. Safari has ended the composition by then, but gives this key code.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key !== 'Enter' || event.shiftKey || isComposing || isTouchScreen()) return;
    submit(event);
  }
  function submit(event: Event): void {
    event.preventDefault();
    send(draft.trim(), true);
  }
  function stop(event: MouseEvent): void {
    // This button takes the place of Send, so the second half of a double click must not press it.
    if (event.detail > 1) return;
    stopping.run(() => conversation.stop());
    focus();
  }

  const problem = sending.error?.isUncertain ? undefined : (sending.error ?? (isReplying ? stopping.error : undefined));
  const view = (
    <form class="composer chat-column" onSubmit={submit}>
      {problem && <Notice tone="failed">{problem.message}</Notice>}
      {unconfirmed && (
        <Notice tone="waiting">Your message may not have arrived. Send it again: it will count only once.</Notice>
      )}
      {schema && (
        <details class="panel" open={showsFields} onToggle={(event) => setShowsFields(event.currentTarget.open)}>
          <summary>Details</summary>
          <div class="padded">{form.view}</div>
        </details>
      )}
      <div class="message-box">
        <textarea
          ref={box}
          rows={1}
          dir="auto"
          aria-label="Message"
          placeholder="Write a message"
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {isReplying ? (
          <button
            key="stop"
            type="button"
            class="square"
            aria-label="Stop"
            title="Stop"
            disabled={outgoing && !outgoing.run}
            onClick={stop}
          >
            <Icon name="cancelled" />
          </button>
        ) : (
          <button
            key="send"
            type="submit"
            class="primary square"
            aria-label="Send"
            title="Send"
            disabled={draft.trim() === '' || !messages}
          >
            <Icon name="send" />
          </button>
        )}
      </div>
    </form>
  );
  return { view, send: (text) => send(text, false) };
}
