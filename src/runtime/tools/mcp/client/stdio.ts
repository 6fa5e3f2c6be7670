import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isSpecType, type JSONRPCMessage, serializeMessage } from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import type { CallError } from '../../../calls/failure.ts';
import { cannotStart } from '../../../calls/failure.ts';
import { killGroup, Watchdog } from '../../../calls/watchdog.ts';
import type { McpEndpoint } from '../protocol.ts';
import { asLimitError, linesOf, type McpTransport, parseExactJson } from './transport.ts';

/** How long a server has to exit after its input is closed, and again after SIGTERM. */
const GRACE_MS = 500;
const QUOTED_CHARACTERS = 2000;

/**
 * Runs a server as a child process. The SDK's own transport is not used because it rounds large integers, starts a
 * server twice to learn its protocol version, and leaves behind the processes that a wrapper such as npx started.
 */
export class StdioTransport implements McpTransport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  closeReason?: CallError;
  exit?: string;
  /** The SDK recognises a stdio transport by its `stderr` and `pid` properties. */
  readonly stderr = null;
  pid: number | undefined;
  private child: ChildProcessWithoutNullStreams | undefined;
  private readonly watchdog = new Watchdog('gently');
  private ended: Promise<void> | undefined;
  /** The end of the server's standard error. It is undefined while calls overlap, since it could then show another run's data. */
  private printed: string | undefined = '';

  constructor(private readonly endpoint: McpEndpoint) {}

  async start(): Promise<void> {
    const { name, argv: [program = '', ...args] = [], env } = this.endpoint;
    const child = this.watchdog.spawn(program, args, { ...getDefaultEnvironment(), ...env });
    if (child.pid === undefined) {
      const [[error]] = await Promise.all([once(child, 'error'), this.watchdog.close()]);
      throw cannotStart(`The server ${name}`, program, error);
    }
    this.child = child;
    this.pid = child.pid;
    // Errors in writing are ignored: if the server has died, its `exit` event reports that.
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (this.printed !== undefined) this.printed = (this.printed + text).slice(-QUOTED_CHARACTERS);
    });
    this.ended = this.waitForExit(child);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin.write(serializeMessage(message));
  }

  onCallStart(isAlone: boolean): void {
    this.printed = isAlone ? '' : undefined;
  }

  async close(): Promise<void> {
    const { child, ended } = this;
    if (!child || !ended) return;
    child.stdin.end();
    const timers = (['SIGTERM', 'SIGKILL'] as const).map((signal, index) =>
      setTimeout(killGroup, (index + 1) * GRACE_MS, child, signal),
    );
    await ended;
    for (const timer of timers) clearTimeout(timer);
  }

  /** Resolves when the server and every process that it started have exited. */
  private async waitForExit(child: ChildProcessWithoutNullStreams): Promise<void> {
    const drained = Promise.all([this.read(child), once(child, 'close')]);
    const [code, signal] = await once(child, 'exit');
    await this.watchdog.kill(child);
    await Promise.race([drained, sleep(GRACE_MS, undefined, { ref: false })]);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    // When only the end of the text was kept, its first line may start in the middle of a secret, so that line is dropped.
    const { printed = '' } = this;
    const stderr = (printed.length < QUOTED_CHARACTERS ? printed : printed.replace(/^.*/, '…')).trim();
    this.exit = `${signal ? `was ended by ${signal}` : `exited with code ${code}`}.${stderr && `\n${stderr}`}`;
    this.onclose?.();
    await this.watchdog.close();
  }

  private async read(child: ChildProcessWithoutNullStreams): Promise<void> {
    try {
      for await (const line of linesOf(child.stdout, this.endpoint, () => true)) {
        // Many servers print a banner among their messages.
        const message = parseExactJson(line);
        if (isSpecType.JSONRPCMessage(message)) this.onmessage?.(message as JSONRPCMessage);
      }
    } catch (error) {
      this.closeReason = asLimitError(this.endpoint, error);
    }
    // The server's output has ended, so no more replies can arrive.
    void this.close();
  }
}
