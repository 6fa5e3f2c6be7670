// Prints a reply as it is written.
import type { ReplyStream } from '../../runtime/chat/reply-stream.ts';
import type { ReplyEnd } from '../../runtime/core/library-types.ts';
import { printText, showProgress } from '../render/terminal.ts';

/** A piece that ends with half a character or half a line break is completed by the next one. */
const UNFINISHED_END = /[\r\ud800-\udbff]$/;

/** Reads a reply to its end. Unless it is `quiet`, it prints the text, and a terminal also shows the call in progress. */
export async function printReply(stream: ReplyStream, quiet: boolean): Promise<ReplyEnd> {
  const showsProgress = !quiet && process.stderr.isTTY;
  let [part, held, isLineOpen] = [-1, '', false];
  const endLine = (): void => {
    if (isLineOpen) printText(`${held}\n`);
    [held, isLineOpen] = ['', false];
  };
  const printPiece = (piece: string): void => {
    const text = (held + piece).replaceAll('\r\n', '\n');
    held = UNFINISHED_END.exec(text)?.[0] ?? '';
    printText(text.slice(0, text.length - held.length));
    isLineOpen = true;
  };
  try {
    if (showsProgress) showProgress('…');
    for await (const event of stream) {
      if (event.type === 'end') return event;
      if (event.type === 'text' && !quiet) {
        if (part >= 0 && event.part !== part) {
          endLine();
          printText('\n');
        }
        part = event.part;
        printPiece(event.text);
      } else if (event.type === 'call' && showsProgress) {
        // The progress line would overwrite the text's last line.
        endLine();
        showProgress(event.status === 'running' ? `Calling ${event.name}…` : '…');
      }
    }
    throw new Error('The reply has no end.');
  } finally {
    endLine();
    showProgress('');
  }
}
