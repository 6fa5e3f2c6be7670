// The sidebar: links to the sections that the user's token allows, the active release, and the signed-in user.
import type { VNode } from 'preact';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { CHAT_RIGHTS, DECIDING_RIGHTS, type Right } from '../../runtime/core/token.ts';
import { apiPath, signOut } from '../api/client.ts';
import { useLoad } from '../api/hooks.ts';
import type { ChatHeading, WaitWithRun } from '../api/types.ts';
import { Icon, type IconName, Logo } from '../components/icon.tsx';
import { pageHref } from '../routing.ts';
import { isChatOnly, useSession } from './session.tsx';

const SECTIONS: [section: IconName, label: string, required?: Right[]][] = [
  ['runs', 'Runs'],
  ['chat', 'Chat'],
  ['inbox', 'Inbox', DECIDING_RIGHTS],
  ['catalog', 'Catalog', ['read']],
  ['releases', 'Releases', ['read']],
  ['stats', 'Stats', ['read']],
];
const SIDEBAR_INTERVAL_MS = 10_000;

export function Navigation({ section }: { section: string }): VNode {
  const { me, health } = useSession();
  const hasAny = (rights: Right[]): boolean => rights.some((right) => me.can.includes(right));
  const waits = useLoad<WaitWithRun[]>(hasAny(DECIDING_RIGHTS) ? apiPath(['waits']) : undefined, SIDEBAR_INTERVAL_MS);
  const chatOnly = isChatOnly(me);
  const chats = useLoad<ChatHeading[]>(
    hasAny(CHAT_RIGHTS) && !chatOnly ? apiPath(['chat']) : undefined,
    SIDEBAR_INTERVAL_MS,
  );
  const sections = SECTIONS.filter(([name, , required]) =>
    name === 'chat' ? chats.data?.length : !required || hasAny(required),
  );
  return (
    <header class="sidebar">
      <a class="brand" href="#/">
        <Logo /> Tenon
      </a>
      {!chatOnly && (
        <nav aria-label="Sections">
          {sections.map(([name, label]) => (
            <a key={name} href={pageHref([name])} aria-current={name === section ? 'page' : undefined}>
              <Icon name={name} />
              {label}
              {name === 'inbox' && !!waits.data?.length && (
                <span class="count">
                  {waits.data.length}
                  {waits.next && '+'}
                </span>
              )}
              {name === 'releases' && (health?.follow ?? health?.watch)?.refused && (
                <span class="count alert" title="The last change was refused">
                  !
                </span>
              )}
            </a>
          ))}
        </nav>
      )}
      {health && !chatOnly && (
        <p class="serving">
          Serving <code>{shortReleaseId(health.release)}</code>
          {health.environment && ` in ${health.environment}`}
        </p>
      )}
      <div class="account">
        <span class="avatar" aria-hidden="true">
          {[...me.name][0]}
        </span>
        <span class="user">
          <strong>{me.name}</strong>
          {!chatOnly && <small>{me.administrator ? 'All rights' : me.roles.join(', ') || 'No roles'}</small>}
        </span>
        <button type="button" class="quiet square" aria-label="Sign out" title="Sign out" onClick={() => signOut()}>
          <Icon name="leave" />
        </button>
      </div>
    </header>
  );
}
