import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, git, ROOT, read, TENON, tenon } from '../support/command.ts';

const LOG = '"$BIN/served"';
/** The tutorial's port may be taken, and its reader waits for the server to say that it serves. */
const SERVE = `serve --port 0 > ${LOG} &
server=$!
trap 'kill $server 2> /dev/null || true; wait' EXIT
until URL=$(grep -so 'http://.*' ${LOG}); do kill -0 $server; sleep 0.1; done`;

/** A block is commands, or a file that names itself in its first line. */
function commandsOf([, language, block]) {
  if (language === 'sh')
    return block.replace('serve &', () => SERVE).replace(/(['"])http:\/\/127.0.0.1:8080/g, '$$URL$1');
  const [, path] = /^\S+ (\S+)/.exec(block);
  return `mkdir -p ${dirname(path)} && cat > ${path} << 'END'\n${block}END\n`;
}

test("the tutorial's commands do what it says", async () => {
  const [cwd, BIN] = [folder(), folder()];
  symlinkSync(TENON, join(BIN, 'tenon'));
  git(cwd, 'init');
  git(cwd, 'config', 'user.name', 'Reader');
  git(cwd, 'config', 'user.email', 'reader@example.com');
  await tenon(cwd, ['init']);

  const blocks = [...read(ROOT, 'docs/start/tutorial.md').matchAll(/^```(\w+)\n([\s\S]*?)^```$/gm)];
  // Unlike `set -e`, this also stops at a failure before an `&&`.
  const script = blocks
    .map(commandsOf)
    .join('')
    .replace(/^((?:tenon|git) .*&&.*)$/gm, '{ $1; } || exit');
  const PATH = [BIN, dirname(process.execPath), process.env.PATH].join(delimiter);
  const env = { ...process.env, NO_COLOR: '1', NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1', BIN, PATH };
  const { status, stdout, stderr } = spawnSync('bash', ['-ec', script], {
    cwd,
    env,
    encoding: 'utf8',
    timeout: 280_000,
  });
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/Hello, Ada.*"cents": 2400.*"status":"waiting".*guard-bypassed.*"approved_by":"bob"/s);

  // The guide to reviewing a change quotes this diff.
  const [, report] = /^```text\n([\s\S]*?)^```$/m.exec(read(ROOT, 'docs/guides/diff.md'));
  const withoutCommit = (text) => text.replace(/From main \(\w+\)/, '');
  expect(withoutCommit(stdout)).toContain(withoutCommit(report));

  const [reverted, raised, first] = (await tenon(cwd, ['releases', '--json'])).json.map(({ release }) => release);
  expect([reverted === first, raised === first]).toEqual([true, false]);
}, 300_000);
