import type { JsonError } from '../../expr/json.ts';
import { mcpActor } from '../../plan/actor.ts';
import type { Actor, Run, Runtime } from '../../runtime/core/runtime.ts';
import type { ActiveRelease } from '../context.ts';

/** What the MCP server needs to serve one client, over HTTP or over standard input and output. */
export interface McpContext {
  runtime: Runtime;
  active(): Pick<ActiveRelease, 'plan' | 'environment' | 'candidatePlan'>;
  /**
   * The user that the client acts for. Whatever the user's rights, the client can only start runs, and follow and
   * cancel its own.
   */
  user: Actor;
  /** Throws if the user's token has been revoked since the request began. */
  requireValidToken?(): void;
  /**
   * The calls that must be refused, by JSON-RPC id. Each has a number that the SDK has rounded, or is nested too deep.
   */
  parseErrors?: Map<unknown, JsonError>;
  log(text: string): void;
}

/** How long a tool call waits for its run. Clients commonly give up after a minute. */
export const DEFAULT_WAIT_SECONDS = 30;

/** The name under which the client's runs are recorded. This actor can never approve or reject a wait. */
export function mcpClientActor({ user }: McpContext): Actor {
  return { name: mcpActor(user.name), decides: false };
}

/**
 * Waits until the run ends or starts to wait, or the timeout passes, and returns the run. It never throws, because the
 * run has started and the client must get its id.
 */
export function waitForRun(context: McpContext, run: Run, timeout: number = DEFAULT_WAIT_SECONDS * 1000): Promise<Run> {
  return context.runtime.follow(run.id, { timeout }, { actor: mcpClientActor(context) }).catch((error: Error) => {
    context.log(error.message);
    return run;
  });
}
