// Makes sure that child processes do not outlive Tenon. A process cannot clean up after its own SIGKILL, so a small
// shell script, the watchdog, runs beside it and kills its children when it has gone.
import type { ChildProcess, ChildProcessWithoutNullStreams, SpawnOptions, StdioOptions } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, constants, openSync, readdirSync, rmSync, writeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';

/** Windows has no process groups, and ends a child together with its parent. */
const HAS_GROUPS = process.platform !== 'win32';
const MAX_WAIT_MS = 5_000;

type Streams = Exclude<StdioOptions, string>;
const PIPES: Streams = ['pipe', 'pipe', 'pipe'];

/** Each watchdog of this process, in whichever thread, listens on a named pipe whose path starts with this. */
export const WATCHDOG_PIPE_PREFIX =
  (getEnvironmentData('tenon.watchdogs') as string) ?? join(tmpdir(), `tenon-${randomUUID()}`);
setEnvironmentData('tenon.watchdogs', WATCHDOG_PIPE_PREFIX);

/**
 * Shell functions. Each child is the leader of a Unix session. `signal` sends a signal to the child's process group and,
 * on Linux, to the session's other groups too, such as the one that the `timeout` command makes. It succeeds if it
 * found a living process. `end` kills them, and returns once none is left.
 */
const FUNCTIONS = `
signal() {
  name=$1; shift
  for id; do kill -s $name -- -$id; done
  found=$(grep -lsE "\\) [^ZX] [0-9]+ [0-9]+ ($(IFS='|'; echo "$*")) [^)]*$" /proc/[0-9]*/stat | cut -d/ -f3)
  [ "$found" ] && { kill -s $name $found; :; }
}
end() { n=0; while signal KILL "$@" && [ $((n += 1)) -lt 100 ]; do sleep 0.01; done; }
`;

/**
 * The watchdog's script. It reads `add ID` and `remove ID` lines until its input closes or `end` arrives on its named
 * pipe, and then kills the children still listed. A child that was being started at that moment is not listed yet, so
 * the script finds it by a marker file that the child has open as descriptor 9.
 */
const WATCH = `
umask 077; pipe=$0.$$; ids=' '
if mkfifo "$pipe"; then exec 4<&0 0<>"$pipe"; (exec <&4 >"$pipe"; cat; echo end) & fi
while read -r order id; do
  case $order in
    add) ids="$ids$id " ;;
    remove) case $ids in *" $id "*) ids="\${ids%% $id *} \${ids#* $id }" ;; esac ;;
    *) break ;;
  esac
done
[ -e "$pipe.new" ] && for each in /proc/[0-9]*; do [ $each/fd/9 -ef "$pipe.new" ] && ids="$ids\${each#/proc/} "; done
if [ "$ids" != ' ' ]; then
  if [ "$1" = gently ]; then
    signal TERM $ids; n=0
    while { signal 0 $ids || [ ! -d /proc/self ]; } && [ $((n += 1)) -lt 10 ]; do sleep 0.05; done
  fi
  end $ids
fi
rm -f "$pipe" "$pipe.new"
`;

/** Starts child processes that are killed when this thread ends, for whatever reason. */
export class Watchdog {
  #shell: ChildProcess | undefined;

  /** With `gently`, the children get SIGTERM and half a second before they are killed. */
  constructor(private readonly killMode: 'at once' | 'gently') {}

  /** The child has no `pid` if it could not start. If it has one, the caller must later call `unwatch` or `kill`. */
  spawn(
    program: string,
    args: string[],
    env: NodeJS.ProcessEnv,
    streams: Streams = PIPES,
  ): ChildProcessWithoutNullStreams {
    const shell = this.#ensureShell();
    const path = `${WATCHDOG_PIPE_PREFIX}.${shell?.pid}.new`;
    const marker = shell && tryOpen(path, 'wx');
    const stdio = [...streams];
    if (marker !== undefined) stdio.push(...Array<'ignore'>(9 - stdio.length).fill('ignore'), marker);
    try {
      const child = spawn(program, args, { env, stdio, detached: HAS_GROUPS, windowsHide: true });
      if (child.pid !== undefined) shell?.stdin?.write(`add ${child.pid}\n`);
      return child as ChildProcessWithoutNullStreams;
    } finally {
      if (marker !== undefined) {
        closeSync(marker);
        rmSync(path, { force: true });
      }
    }
  }

  /** Stops watching a child that has exited, since the system may give its id to another process. */
  unwatch({ pid }: ChildProcess): void {
    this.#shell?.stdin?.write(`remove ${pid}\n`);
  }

  /** Kills a child and every process that it has started. */
  async kill(child: ChildProcess): Promise<void> {
    killGroup(child);
    if (process.platform === 'linux')
      await once(startShell('end $0', [String(child.pid)], 'ignore'), 'close').catch(() => {});
    this.unwatch(child);
  }

  /** A worker thread must wait for this, since no other thread can reap the shell's process. */
  async close(): Promise<void> {
    const shell = this.#shell;
    if (!shell) return;
    shell.ref();
    shell.stdin?.end();
    await once(shell, 'exit');
  }

  #ensureShell(): ChildProcess | undefined {
    if (this.#shell || !HAS_GROUPS) return this.#shell;
    // On a system without /bin/sh, children are still killed at a normal exit, but not when Tenon itself is killed.
    const shell = startShell(WATCH, [WATCHDOG_PIPE_PREFIX, this.killMode], 'pipe').on('error', () => {});
    if (shell.pid === undefined) return undefined;
    (shell.stdin as Socket).on('error', () => {}).unref();
    shell.on('exit', () => (this.#shell = undefined)).unref();
    this.#shell = shell;
    return shell;
  }
}

/** Tells the watchdogs of a dead or frozen process to kill its children, and blocks until they have done so. */
export function killChildrenOf(pipePrefix: string): void {
  const deadline = performance.now() + MAX_WAIT_MS;
  // Opening a pipe to write fails once nothing reads it.
  const sendEnd = (pipe: string): boolean => {
    const file = tryOpen(pipe, constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    if (file === undefined) return false;
    try {
      return writeSync(file, '\nend\n') > 0;
    } catch {
      return false;
    } finally {
      closeSync(file);
    }
  };
  for (
    let pipes = pipesOf(pipePrefix);
    pipes.length > 0 && performance.now() < deadline;
    pipes = pipes.filter(sendEnd)
  ) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  }
}

/** Watches the command tools and isolated handlers of this process. */
export const toolWatchdog = new Watchdog('at once');

export function killGroup(child: ChildProcess, signal: NodeJS.Signals = 'SIGKILL'): void {
  try {
    process.kill(HAS_GROUPS ? -Number(child.pid) : Number(child.pid), signal);
  } catch {
    // Every process of the group has exited already.
  }
}

function pipesOf(pipePrefix: string): string[] {
  const [folder, prefix] = [dirname(pipePrefix), basename(pipePrefix)];
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries
      .filter((each) => each.isFIFO() && each.name.startsWith(prefix))
      .map(({ name }) => join(folder, name));
  } catch {
    // That process had a temporary folder which this one cannot see.
    return [];
  }
}

function tryOpen(path: string, flags: string | number): number | undefined {
  try {
    return openSync(path, flags, 0o600);
  } catch {
    return undefined;
  }
}

function startShell(script: string, args: string[], stdin: 'pipe' | 'ignore'): ChildProcess {
  return spawn('/bin/sh', ['-c', FUNCTIONS + script, ...args], {
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    stdio: [stdin, 'ignore', 'ignore'],
    detached: true,
  });
}

function spawn(program: string, args: string[], options: SpawnOptions): ChildProcess {
  // Loading it takes milliseconds, which a catalog without commands need not spend.
  return process.getBuiltinModule('node:child_process').spawn(program, args, options);
}
