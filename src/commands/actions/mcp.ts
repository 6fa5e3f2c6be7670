// `mcp`: serves the workflows and skills as MCP tools over standard input and output.
import { once } from 'node:events';
import { administratorName } from '../../runtime/core/library.ts';
import type { ReleaseBuild, ReleaseInstaller } from '../../runtime/core/releases/install.ts';
import { ReleaseCache } from '../../runtime/core/releases/release.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import type { McpContext } from '../../server/mcp/context.ts';
import { serveOverStdio } from '../../server/mcp/stdio.ts';
import { pollActiveRelease, resolveStateFolder } from '../release-source.ts';
import { printLog, printMessage } from '../render/terminal.ts';
import { type CommandSession, type RunCommand, SIGNAL_EXIT_CODES, withSession } from '../session.ts';

/** Runs start on the same release as they would with `run`. The command deploys nothing. */
export const mcp: RunCommand<{ env?: string }> = (source) => async (_, options) => {
  const storeRelease = options.temporal === undefined ? await source.prepareRelease(options) : undefined;
  let build: ReleaseBuild | undefined;
  const storeAndRememberRelease: ReleaseInstaller | undefined =
    storeRelease && (async (state) => (build = await storeRelease(state)));

  const serveClient = async ({ runtime, remote }: CommandSession): Promise<number> => {
    const releases = new ReleaseCache(resolveStateFolder(source, options.state), printLog);
    try {
      if (remote) await pollActiveRelease(remote);
      const active: McpContext['active'] = () => {
        const { plan, environment } = remote?.active() ?? {
          plan: releases.planOf((build as ReleaseBuild).release),
          environment: null,
        };
        return { plan, environment: options.env ?? environment };
      };
      validateEnvironment(active().plan, options.env);
      if (process.stdin.isTTY)
        printMessage('Speaking MCP on standard input and output. An MCP client should start this command.');
      const user = { name: administratorName(), administrator: true };
      const signalled = Promise.race(Object.keys(SIGNAL_EXIT_CODES).map((signal) => once(process, signal)));
      await serveOverStdio({ runtime, active, user, log: printMessage }, signalled);
      return 0;
    } finally {
      await releases.close();
    }
  };
  return withSession(source, options, serveClient, storeAndRememberRelease);
};
