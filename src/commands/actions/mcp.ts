// `mcp`: serves the workflows and skills as MCP tools over standard input and output.
import { once } from 'node:events';
import { administratorName } from '../../runtime/core/library.ts';
import { serveOverStdio } from '../../server/mcp/stdio.ts';
import { printMessage } from '../render/terminal.ts';
import { type RunCommand, withStartingSession } from '../session.ts';

/** The command deploys nothing. */
export const mcp: RunCommand<{ env?: string }> = (source) => (_, options) =>
  withStartingSession(source, options, async ({ runtime, stopping }, active) => {
    if (process.stdin.isTTY)
      printMessage('Speaking MCP on standard input and output. An MCP client should start this command.');
    const user = { name: administratorName(), administrator: true };
    await serveOverStdio({ runtime, active, user, log: printMessage }, once(stopping, 'abort'));
    return 0;
  });
