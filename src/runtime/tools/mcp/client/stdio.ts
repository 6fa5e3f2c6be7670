import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isSpecType, type JSONRPCMessage, serializeMessage } from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import type { CallError } from '../../../calls/failure.ts';
import { killGroup, Watchdog } from '../../../calls/watchdog.ts';
import { cannotStart } from '../../command.ts';
import type { McpEndpoint } from '../protocol.ts';
import { asLimitError, linesOf, type McpTransport, parseExactJson } from './transport.ts';

/** How long a server gets to leave at the end of its input, and again after SIGTERM. */
const GRACE_MS = 500;
const QUOTED_CHARACTERS = 2000;

/**
 * A server as a process. The SDK's own transport rounds large integers, starts a server twice to learn its revision,
 * and leaves behind whatever a wrapper such as npx started.
 */
export class StdioTransport implements McpTransport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  closeReason?: CallError;
  exit?: string;
  /** The SDK knows a transport to a process by these two. */
  readonly stderr = null;
  pid: number | undefined;
  private child: ChildProcessWithoutNullStreams | undefined;
  private readonly watchdog = new Watchdog('gently');
  private ended: Promise<void> | undefined;
  /** Undefined while calls overlap: what it prints then may be of another run, with other rules for masking. */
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
    // That it has gone is learnt from its exit.
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (this.printed !== undefined) this.printed = (this.printed + text).slice(-QUOTED_CHARACTERS);
    });
    this.ended = this.attend(child);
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

  /** Resolves when none of its processes is left. */
  private async attend(child: ChildProcessWithoutNullStreams): Promise<void> {
    const drained = Promise.all([this.read(child), once(child, 'close')]);
    const [code, signal] = await once(child, 'exit');
    await this.watchdog.end(child);
    await Promise.race([drained, sleep(GRACE_MS, undefined, { ref: false })]);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    // The first line of a tail may begin in the middle of a secret.
    const { printed = '' } = this;
    const words = (printed.length < QUOTED_CHARACTERS ? printed : printed.replace(/^.*/, '…')).trim();
    this.exit = `${signal ? `was ended by ${signal}` : `exited with code ${code}`}.${words && `\n${words}`}`;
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
    // Nothing more can come from it.
    void this.close();
  }
}
