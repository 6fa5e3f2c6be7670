// The chat pages: a list of the chats that the user may talk to, and one chat with the user's conversations.
import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { ConversationSummary } from '../../runtime/core/library-types.ts';
import { apiPath, newRequestId } from '../api/client.ts';
import { POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import type { ChatHeading } from '../api/types.ts';
import { ConfirmButton } from '../components/confirm.tsx';
import { Icon, KindIcon } from '../components/icon.tsx';
import { Page, useTitle } from '../components/page.tsx';
import { EmptyState, LoadBoundary, Notice } from '../components/status.tsx';
import { Timestamp } from '../components/text.tsx';
import { conversationHref, type PageLocation, pageHref } from '../routing.ts';
import { useComposer } from './composer.tsx';
import { useConversation } from './conversation.ts';
import { MessageList } from './messages.tsx';

const LIST_PAGE_SIZE = '30';

export function ChatPicker(): VNode {
  const load = useLoad<ChatHeading[]>(apiPath(['chat']), POLL_INTERVAL_MS);
  const only = load.data?.length === 1 ? load.data[0] : undefined;
  useEffect(() => only && location.replace(conversationHref(only.name)), [only]);
  return (
    <Page title="Chat" subtitle="Choose whom to talk to." narrow>
      <div class="panel">
        <LoadBoundary load={load}>
          {(chats) => {
            if (chats.length === 0) return <EmptyState icon="chat" title="There is no chat that you may use" />;
            return (
              <ul class="lines">
                {chats.map(({ name, kind, description }) => (
                  <li key={name} class="entry">
                    <KindIcon kind={kind} />
                    <div>
                      <a class="row-link" href={conversationHref(name)}>
                        {name}
                      </a>
                      <small>{description}</small>
                    </div>
                  </li>
                ))}
              </ul>
            );
          }}
        </LoadBoundary>
      </div>
    </Page>
  );
}

export function ChatPage({ parts: [, name = ''], query }: PageLocation): VNode {
  const load = useLoad<ChatHeading[]>(apiPath(['chat']), POLL_INTERVAL_MS);
  // A new conversation has its id from the start, so it stays on the page when its first message changes the address.
  const newId = useMemo(newRequestId, [query.conversation]);
  const id = query.conversation || newId;
  // A narrow screen shows either the list or the conversation.
  const [showsList, setShowsList] = useState(false);
  const showConversation = (): void => setShowsList(false);
  useTitle(name);
  // The conversation has its own notice for when the server does not answer.
  return (
    <LoadBoundary load={load.data ? { ...load, error: undefined } : load}>
      {(chats) => (
        <div class={showsList ? 'chat shows-list' : 'chat'}>
          <nav aria-label="Conversations">
            <div class="row">
              <a class="button" href={conversationHref(name)} onClick={showConversation}>
                <Icon name="plus" /> New conversation
              </a>
              <button type="button" class="quiet square narrow-only" aria-label="Close" onClick={showConversation}>
                <Icon name="failed" />
              </button>
            </div>
            <ul>
              <ConversationLinks name={name} current={id} onChoose={showConversation} />
            </ul>
          </nav>
          <ConversationView
            key={id}
            name={name}
            id={id}
            isNew={!query.conversation}
            chats={chats}
            onShowList={() => setShowsList(true)}
          />
        </div>
      )}
    </LoadBoundary>
  );
}

interface LinksProps {
  name: string;
  current: string;
  /** Selects a later page of the list. */
  offset?: string;
  onChoose(): void;
}

/** One page of the list, and those after it that the user has asked for. */
function ConversationLinks(props: LinksProps): VNode {
  const { name, current, offset, onChoose } = props;
  const path = apiPath(['conversations'], { name, offset, limit: LIST_PAGE_SIZE });
  const { data, next, error } = useLoad<ConversationSummary[]>(path, POLL_INTERVAL_MS);
  const [showsNext, setShowsNext] = useState(false);
  return (
    <>
      {data?.map(({ id, title, updated_at: updatedAt }) => (
        <li key={id}>
          <a
            class="conversation-link"
            href={conversationHref(name, id)}
            aria-current={id === current ? 'page' : undefined}
            onClick={onChoose}
          >
            <span dir="auto">{title}</span>
            <small>
              <Timestamp at={updatedAt} />
            </small>
          </a>
        </li>
      ))}
      {data?.length === 0 && !offset && <li class="hint">Your conversations will be listed here.</li>}
      {!data && error && <li class="hint">{error.message}</li>}
      {next && showsNext && <ConversationLinks {...props} offset={next} />}
      {next && !showsNext && (
        <li>
          <button type="button" class="quiet more" onClick={() => setShowsNext(true)}>
            Show older
          </button>
        </li>
      )}
    </>
  );
}

interface ViewProps {
  name: string;
  id: string;
  isNew: boolean;
  chats: ChatHeading[];
  onShowList(): void;
}

function ConversationView({ name, id, isNew, chats, onShowList }: ViewProps): VNode {
  const chat = chats.find((each) => each.name === name);
  const conversation = useConversation(name, id, isNew);
  const composer = useComposer(chat, conversation);
  const { messages, error, outgoing } = conversation;
  async function remove(): Promise<void> {
    await conversation.delete();
    location.replace(conversationHref(name));
  }
  return (
    <section aria-label="Conversation">
      <header>
        <button type="button" class="quiet square narrow-only" aria-label="Conversations" onClick={onShowList}>
          <Icon name="menu" />
        </button>
        <h1>{name}</h1>
        {chats.some((other) => other !== chat) && (
          <a class="button quiet" href={pageHref(['chat'])}>
            All chats
          </a>
        )}
        {!!messages?.length && (
          <ConfirmButton label="Delete" question="Delete this conversation?" onConfirm={remove}>
            Its messages are erased for good.
          </ConfirmButton>
        )}
      </header>
      <MessageList conversation={conversation} onRetry={chat && composer.send}>
        <LoadBoundary load={{ data: messages, error, reload: () => conversation.refresh() }}>
          {({ length }) =>
            chat &&
            length === 0 &&
            !outgoing && (
              <EmptyState icon="chat" title="How can I help?">
                <p dir="auto">{chat.description}</p>
              </EmptyState>
            )
          }
        </LoadBoundary>
      </MessageList>
      {chat ? (
        composer.view
      ) : (
        <div class="composer chat-column">
          <Notice tone="skipped">There is no chat named {name} that you may use.</Notice>
        </div>
      )}
    </section>
  );
}
