import type { JsonError } from '../../expr/json.ts';
import { mcpActor } from '../../plan/actor.ts';
import type { Actor, Run, Runtime } from '../../runtime/service.ts';
import type { ActiveRelease } from '../context.ts';

/** What one MCP client is served from. */
export interface McpContext {
  runtime: Runtime;
  active(): Pick<ActiveRelease, 'plan' | 'environment'>;
  /** On whose behalf the client acts. The client never has more than the right to start runs and see its own. */
  person: Actor;
  /** Throws if the person's access has ended since the request began. */
  requireValidToken?(): void;
  /** By their ids, the calls that must be refused for a number that the SDK has rounded, or for their depth. */
  parseErrors?: Map<unknown, JsonError>;
  log(text: string): void;
}

/** How long a call waits for its run. Clients commonly give up after a minute. */
export const DEFAULT_WAIT_SECONDS = 30;

export function mcpClientActor({ person }: McpContext): Actor {
  return { name: mcpActor(person.name), decides: false };
}

/** The run once it ends or waits, or as it stands when the time is up. Whatever fails, the client learns of the run. */
export function waitForRun(desk: McpContext, run: Run, timeout: number = DEFAULT_WAIT_SECONDS * 1000): Promise<Run> {
  return desk.runtime.follow(run.id, { timeout }, { actor: mcpClientActor(desk) }).catch((error: Error) => {
    desk.log(error.message);
    return run;
  });
}
