// The signed-in user's session, which every page can read, and the sign-in page that starts it.
import { createContext, type TargetedSubmitEvent, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { RUN_RIGHTS, type TokenGrant } from '../../runtime/core/token.ts';
import { ApiError, apiPath, request, storeToken } from '../api/client.ts';
import { useAsyncAction } from '../api/hooks.ts';
import type { HealthResponse } from '../api/types.ts';
import { Logo } from '../components/icon.tsx';
import { useTitle } from '../components/page.tsx';
import { Notice } from '../components/status.tsx';

export interface ConsoleSession {
  /** The user's name, roles and rights. */
  me: TokenGrant;
  /** The server's latest health report. It is absent until the first response arrives. */
  health?: HealthResponse;
}

export const SessionContext = createContext<ConsoleSession | undefined>(undefined);

export const useSession = (): ConsoleSession => useContext(SessionContext) as ConsoleSession;

/** Such a token belongs to an end user, who sees no run, not even their own. */
export const isChatOnly = ({ can }: TokenGrant): boolean =>
  can.includes('chat') && !RUN_RIGHTS.some((right) => can.includes(right));

export function SignIn({ reason, onDone }: { reason: string; onDone(): void }): VNode {
  const action = useAsyncAction();
  useTitle('Sign in');
  function submit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    const token = String(fields.get('token')).trim();
    action.run(async () => {
      if (/[^ -~]/.test(token)) throw new ApiError('invalid', 'That is not a token: it has characters outside ASCII.');
      await request(apiPath(['me']), {}, token);
      storeToken(token, fields.has('remember'));
      onDone();
    });
  }
  const problem = action.error?.message ?? reason;
  return (
    <main class="sign-in">
      <form class="panel padded stack" onSubmit={submit}>
        <h1 class="brand">
          <Logo /> Sign in to Tenon
        </h1>
        {problem && <Notice tone="failed">{problem}</Notice>}
        <label class="field">
          <span class="name">Token</span>
          <input name="token" type="password" autocomplete="current-password" required autofocus />
        </label>
        <label class="checkbox">
          <input name="remember" type="checkbox" /> Stay signed in on this device
        </label>
        <button type="submit" class="primary" aria-busy={action.busy}>
          Sign in
        </button>
        <p class="hint">
          Whoever runs this server makes one with <code>tenon token create NAME</code>.
        </p>
      </form>
    </main>
  );
}
