// Shows the messages of a conversation, and the reply that is being made, in a list that follows its end.
import type { ComponentChildren, RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { CallStatus, ConversationMessage } from '../../runtime/core/library-types.ts';
import { useAsyncAction } from '../api/hooks.ts';
import { Icon } from '../components/icon.tsx';
import { Notice } from '../components/status.tsx';
import { Timestamp } from '../components/text.tsx';
import { pageHref } from '../routing.ts';
import { useSession } from '../shell/session.tsx';
import type { LiveConversation, LiveReply } from './conversation.ts';
import { Markdown } from './markdown.tsx';

/** A reader who is at most this many pixels from the end of the list is kept there. */
const END_MARGIN = 40;

const CALL_STATES: Record<CallStatus, string> = {
  running: 'in progress',
  waiting: 'needs approval',
  completed: 'done',
  failed: 'failed',
};

interface ListProps {
  conversation: LiveConversation;
  /** Sends the text again. It is absent if nothing can be sent now. */
  onRetry?(text: string): void;
  /** Shown above the messages. */
  children: ComponentChildren;
}

export function MessageList({ conversation, onRetry, children }: ListProps): VNode {
  const { messages = [], earlier, outgoing, reply, isReplying } = conversation;
  const paging = useAsyncAction();
  const isSending = !!outgoing && !conversation.has(outgoing.run, 'user');
  const scroller = useScrollToEnd(messages[0]?.position, isSending);
  const questions = new Map(messages.filter(({ role }) => role === 'user').map(({ run, text }) => [run, text]));
  const lastOfRun = new Map(messages.map((message) => [message.run, message]));
  const latestRun = messages.findLast(({ role }) => role === 'user')?.run;
  const isLive = reply ? !conversation.has(reply.run, 'assistant') : isReplying;

  function renderMessage(message: ConversationMessage, index: number): VNode | null {
    const { position, role, text, run, status } = message;
    if (role === 'user') return <UserMessage key={position} text={text} />;
    // A run that has gone on has a later message, which tells its state.
    const isCurrent = lastOfRun.get(run) === message;
    if (!isCurrent && text === '') return null;
    const question = questions.get(run);
    const mayRetry = onRetry && question !== undefined && run === latestRun && !isReplying;
    return (
      <Reply key={position} {...message} question={messages[index - 1]?.run === run ? undefined : question}>
        {isCurrent && <ReplyState {...message} />}
        {mayRetry && (status === 'failed' || status === 'cancelled') && (
          <button type="button" class="small" onClick={() => onRetry(question)}>
            <Icon name="retry" /> Try again
          </button>
        )}
      </Reply>
    );
  }
  return (
    <div class="chat-scroller" ref={scroller}>
      <div class="chat-column">
        {children}
        {earlier !== null && (
          <button
            type="button"
            class="quiet more"
            aria-busy={paging.busy}
            onClick={() => paging.run(() => conversation.loadEarlier())}
          >
            Show earlier messages
          </button>
        )}
        {paging.error && <Notice tone="failed">{paging.error.message}</Notice>}
        {/* While the log is busy, a screen reader waits instead of reading each piece of a reply. */}
        <div role="log" aria-label="Messages" aria-busy={isReplying}>
          {messages.map(renderMessage)}
          {isSending && <UserMessage text={outgoing.text} />}
          {isLive && <ReplyInProgress reply={reply} />}
        </div>
      </div>
    </div>
  );
}

/**
 * Keeps the list at its end while it grows, unless the reader has scrolled up. Sending a message goes back to the end.
 * When the first position changes, earlier messages have been put in above, and what is in view stays there.
 */
function useScrollToEnd(firstPosition: number | undefined, isSending: boolean): RefObject<HTMLDivElement | null> {
  const scroller = useRef<HTMLDivElement>(null);
  const view = useRef({ isAtEnd: true, top: 0, height: 0 }).current;
  useLayoutEffect(() => {
    const list = scroller.current as HTMLDivElement;
    list.addEventListener('scroll', () => {
      const isNearEnd = list.scrollHeight - list.scrollTop - list.clientHeight <= END_MARGIN;
      // The list may have grown since it was scrolled, so only a move upwards leaves the end.
      view.isAtEnd = isNearEnd || (view.isAtEnd && list.scrollTop >= view.top);
      view.top = list.scrollTop;
    });
    const observer = new ResizeObserver(() => {
      view.height = list.scrollHeight;
      if (view.isAtEnd) list.scrollTop = list.scrollHeight;
    });
    for (const element of [list, list.firstElementChild as Element]) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const list = scroller.current as HTMLDivElement;
    list.scrollTop += list.scrollHeight - view.height;
  }, [firstPosition]);
  useLayoutEffect(() => {
    view.isAtEnd ||= isSending;
  }, [isSending]);
  return scroller;
}

function UserMessage({ text }: { text: string }): VNode {
  return (
    <article class="from-user" aria-label="You" dir="auto">
      {text}
    </article>
  );
}

interface ReplyProps {
  text: string;
  run?: string;
  at?: string;
  /** The message that it answers, if others have come in between. */
  question?: string;
  children: ComponentChildren;
}

function Reply({ text, run, at, question, children }: ReplyProps): VNode {
  const maySeeRun = useSession().me.can.some((right) => right === 'read' || right === 'start');
  return (
    <article class="reply" aria-label="Reply">
      {question !== undefined && (
        <p class="in-reply-to hint">
          In reply to: <bdi>{question}</bdi>
        </p>
      )}
      {text !== '' && <Markdown text={text} />}
      {children}
      <footer class="row hint">
        {at && <Timestamp at={at} />}
        {run && maySeeRun && (
          <a class="hint" href={pageHref(['runs', run])}>
            View run
          </a>
        )}
      </footer>
    </article>
  );
}

function ReplyState({ status, text, waits_for: waitsFor }: ConversationMessage): VNode | null {
  if (status === 'failed') return <Notice tone="failed">Something went wrong, and this reply was not finished.</Notice>;
  if (status === 'cancelled') return <p class="hint">This reply was stopped.</p>;
  if (status !== 'waiting') return text === '' ? <p class="hint">Done.</p> : null;
  return (
    <Notice tone="waiting">
      <strong>{waitsFor === 'person' ? 'Waiting for approval.' : 'This takes a while.'}</strong> The reply will appear
      here, and you can go on meanwhile.
    </Notice>
  );
}

function ReplyInProgress({ reply }: { reply: LiveReply | undefined }): VNode {
  if (reply?.isInterrupted) {
    return (
      <Reply text="" run={reply.run}>
        <Notice tone="waiting">The reply was interrupted. It will appear here when it is ready.</Notice>
      </Reply>
    );
  }
  return (
    <Reply text={reply?.text ?? ''} run={reply?.run}>
      {[...(reply?.calls ?? [])].map(([id, { name, status }]) => (
        <p key={id} class={`call hint is-${status}`}>
          <Icon name={status} /> {name.replaceAll('_', ' ')}: {CALL_STATES[status]}
        </p>
      ))}
      <span class="typing" role="img" aria-label="Replying">
        <i />
        <i />
        <i />
      </span>
    </Reply>
  );
}
