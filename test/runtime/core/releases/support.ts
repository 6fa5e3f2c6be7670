import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { releaseIdText } from '../../../../src/plan/release.ts';
import { folder, write } from '../../../support/command.ts';
import { act } from '../../../support/runtime.ts';

/** Workflows whose results say which version ran them. */
export const versioned = (version) => ({
  quick: [{ id: 'say', ...act(version, {}, 'read') }],
  slow: [
    { id: 'review', approval: { message: 'Go on?' } },
    { id: 'say', ...act(version) },
  ],
});

export const idOf = (release) => JSON.parse(readFileSync(join(release, 'manifest.json'), 'utf8')).release;
export const below = ({ state }, name) => (existsSync(join(state, name)) ? readdirSync(join(state, name)).sort() : []);

/** A copy of a release with one file changed, and a manifest that agrees with it. */
export function resealed(release, file, change) {
  const copy = folder();
  cpSync(release, copy, { recursive: true });
  change(join(copy, file));
  const { files } = JSON.parse(readFileSync(join(copy, 'manifest.json'), 'utf8'));
  const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
  files[file] = sha256(readFileSync(join(copy, file)));
  return write(copy, { 'manifest.json': { release: sha256(releaseIdText(files)), commit: null, files } });
}

/** Keeps a few clients starting runs. `stop` gives every reply, or the error that came in its place. */
export function steadyRequests(client, workflow, clients = 3) {
  const replies = [];
  let stopped = false;
  const loops = Array.from({ length: clients }, async () => {
    while (!stopped) {
      replies.push(await client.run(workflow).catch((error) => ({ status: error.message })));
      await new Promise((done) => setTimeout(done, 10));
    }
  });
  async function stop() {
    stopped = true;
    await Promise.all(loops);
    return replies;
  }
  return { replies, stop };
}
