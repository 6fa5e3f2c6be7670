import { once } from 'node:events';
import { admitEnvironment } from '../runtime/admission.ts';
import { administratorName } from '../runtime/library.ts';
import type { Build, Keep } from '../runtime/releases/keep.ts';
import { Releases } from '../runtime/releases/release.ts';
import type { Desk } from '../server/mcp/desk.ts';
import { serveOverStdio } from '../server/mcp/stdio.ts';
import { stateFolder } from './release-source.ts';
import { keepFresh } from './remote.ts';
import { printLog, say } from './render/terminal.ts';
import { inSession, type RunCommand, type Session, SIGNALS } from './session.ts';

/** Runs begin on the same release as with `run`, and nothing is deployed. */
export const mcp: RunCommand<{ env?: string }> = (home) => async (_, options) => {
  const keep = options.temporal === undefined ? await home.release(options) : undefined;
  let build: Build | undefined;
  const noting: Keep | undefined = keep && (async (state) => (build = await keep(state)));

  const work = async ({ runtime, remote }: Session): Promise<number> => {
    const releases = new Releases(stateFolder(home, options.state), printLog);
    try {
      if (remote) await keepFresh(remote);
      const active: Desk['active'] = () => {
        const { plan, environment } = remote?.active() ?? {
          plan: releases.planOf((build as Build).release),
          environment: null,
        };
        return { plan, environment: options.env ?? environment };
      };
      admitEnvironment(active().plan, options.env);
      if (process.stdin.isTTY)
        say('Speaking MCP on standard input and output. An MCP client should start this command.');
      const person = { name: administratorName(), administrator: true };
      const signalled = Promise.race(Object.keys(SIGNALS).map((signal) => once(process, signal)));
      await serveOverStdio({ runtime, active, person, log: say }, signalled);
      return 0;
    } finally {
      await releases.close();
    }
  };
  return inSession(home, options, work, noting);
};
