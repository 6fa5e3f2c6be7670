// Reads a conversation's messages from a terminal.
import { clearScreenDown, createInterface, cursorTo, type Key, moveCursor } from 'node:readline';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../runtime/core/refusal.ts';
import { printMessage } from '../render/terminal.ts';
import type { CommandConversation } from './conversation.ts';

const PROMPT = '> ';
/** In this mode a terminal marks where pasted text begins and ends. */
const BRACKETED_PASTE = { on: '\u001b[?2004h', off: '\u001b[?2004l' };
/** How often, in milliseconds, the prompt looks for the reply of a run that waits. */
const POLL_INTERVAL = 300;

/** Resolves when the user leaves, or when the process is told to stop. */
export async function promptLoop(conversation: CommandConversation, signal: AbortSignal): Promise<void> {
  const prompt = new Prompt(signal);
  printMessage('Ctrl+C stops a reply, and Ctrl+D leaves.');
  try {
    for (;;) {
      const message = await readMessage(prompt, conversation);
      if (message === undefined || signal.aborted) return;
      prompt.onInterrupt = () => {
        // A reply may be slow to stop, so a second Ctrl+C stops the process.
        prompt.onInterrupt = () => process.emit('SIGINT', 'SIGINT');
        conversation.stop().catch((error) => printMessage(`error: ${error.message}`));
      };
      await conversation.send(message).catch((error) => {
        // If the first message is refused, the cause is most likely an option, which the prompt cannot change.
        if (!(error instanceof Refusal) || signal.aborted || !conversation.hasSent) throw error;
        printMessage(`error: ${error.message}`);
      });
    }
  } finally {
    prompt.close();
  }
}

/** Returns the next message, or undefined if the user has left. Meanwhile it shows the replies that join. */
async function readMessage(prompt: Prompt, conversation: CommandConversation): Promise<string | undefined> {
  for (;;) {
    const line = prompt.read();
    const isTyped = line.then(() => true);
    while (conversation.hasUnfinishedRuns && !(await Promise.race([isTyped, sleep(POLL_INTERVAL, false)]))) {
      await conversation.catchUp(() => prompt.hide());
      prompt.show();
    }
    const message = (await line)?.trim();
    if (message !== '') return message;
  }
}

/** A line editor that shows nothing between two reads, so that what is typed ahead does not mix with a reply. */
class Prompt {
  /** Called for Ctrl+C between two reads. */
  onInterrupt = (): void => {};
  readonly #editor: ReturnType<typeof createInterface>;
  readonly #typedAhead: string[] = [];
  #resolve: ((line: string | undefined) => void) | undefined;
  /** The lines of a pasted text, which are sent as one message at the next Enter. */
  readonly #pasted: string[] = [];
  #isPasting = false;
  #isShown = false;
  #isClosed = false;

  constructor(signal: AbortSignal) {
    const output = new Writable({
      write: (chunk, _, done): void => {
        if (this.#isShown) process.stderr.write(chunk);
        done();
      },
    });
    Object.defineProperty(output, 'columns', { get: () => process.stderr.columns || undefined });
    this.#editor = createInterface({ input: process.stdin, output, terminal: true, prompt: PROMPT, signal });
    process.stderr.write(BRACKETED_PASTE.on);
    process.stdin.on('keypress', (_, key: Key) => {
      if (key.name?.startsWith('paste-')) this.#isPasting = key.name === 'paste-start';
    });
    this.#editor.on('line', (line) => this.#onLine(line));
    this.#editor.on('SIGINT', () => this.#interrupt());
    this.#editor.on('close', () => {
      this.#isClosed = true;
      process.stderr.write(BRACKETED_PASTE.off);
      this.hide();
      this.#answer(undefined);
    });
  }

  /** Resolves to the next line, or to undefined after Ctrl+D. */
  async read(): Promise<string | undefined> {
    const line = this.#typedAhead.shift();
    if (line !== undefined) printMessage(PROMPT + line);
    if (line !== undefined || this.#isClosed) return line;
    return new Promise((resolve) => {
      this.#resolve = resolve;
      this.show();
    });
  }

  /** Erases the prompt and what has been typed at it, to make room for other output. */
  hide(): void {
    if (!this.#isShown) return;
    this.#isShown = false;
    moveCursor(process.stderr, 0, -this.#editor.getCursorPos().rows);
    cursorTo(process.stderr, 0);
    clearScreenDown(process.stderr);
  }

  show(): void {
    if (this.#isShown || !this.#resolve) return;
    this.#isShown = true;
    // The editor redraws from as many rows up as the text had, which must not be rows of other output.
    process.stderr.write('\n'.repeat(this.#editor.getCursorPos().rows));
    this.#editor.prompt(true);
  }

  close(): void {
    if (!this.#isClosed) this.#editor.close();
  }

  #onLine(line: string): void {
    this.#pasted.push(line);
    if (this.#isPasting) return;
    const text = this.#pasted.splice(0).join('\n');
    if (this.#resolve) this.#answer(text);
    else this.#typedAhead.push(text);
  }

  #answer(line: string | undefined): void {
    this.#resolve?.(line);
    [this.#resolve, this.#isShown] = [undefined, false];
  }

  /** Ctrl+C discards what has been typed, as it does in a shell. At an empty prompt, it leaves. */
  #interrupt(): void {
    if (this.#resolve && this.#editor.line === '' && this.#pasted.length === 0) {
      this.close();
      return;
    }
    this.#typedAhead.length = this.#pasted.length = 0;
    for (const name of ['e', 'u']) this.#editor.write(null, { ctrl: true, name });
    if (!this.#resolve) this.onInterrupt();
  }
}
