// `chat`: holds a conversation, with the messages from `--message`, from a pipe or from a prompt.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { isObject } from '../../expr/value.ts';
import { chatOf } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { UserError } from '../../plan/user-error.ts';
import { listFirstFew } from '../../plan/wording.ts';
import { administratorName } from '../../runtime/core/library.ts';
import { findChat, validateLabel } from '../../runtime/core/validation.ts';
import { CommandConversation } from '../chat/conversation.ts';
import { promptLoop } from '../chat/prompt-loop.ts';
import { readJsonArgument } from '../json-argument.ts';
import { printMessage } from '../render/terminal.ts';
import { type RunCommand, withStartingSession } from '../session.ts';

interface ChatOptions {
  conversation?: string;
  message?: string;
  input?: string;
  user?: string;
  env?: string;
}

export const chat: RunCommand<ChatOptions> =
  (source) =>
  async ([name = ''], options) => {
    const { conversation: id = randomUUID().slice(-12), message, user, env: environment } = options;
    validateLabel("A conversation's id", id);
    if (options.input === '-' && message === undefined)
      throw new UserError('Standard input has the messages. Give --input as JSON or @FILE, or add --message.');
    const input = (await readJsonArgument('--input', options.input)) ?? {};
    if (!isObject(input) || Object.hasOwn(input, 'message'))
      throw new UserError('--input is an object with the fields other than the message.');
    const actor = { name: administratorName(), administrator: true, user };

    return withStartingSession(source, options, async (session, active) => {
      const { plan } = active();
      requireChat(plan, name);
      const conversation = new CommandConversation(session, { name, id, actor, input, environment });
      if (session.remote && !(await session.remote.hasWorker())) printMessage('Replies begin once a worker is there.');
      try {
        const isInteractive = message === undefined && process.stdin.isTTY;
        await conversation.open(isInteractive);
        if (isInteractive) await promptLoop(conversation, session.stopping);
        else if (message === undefined) await sendLines(conversation, session.stopping);
        else await conversation.send(message);
        return conversation.exitCode;
      } finally {
        const repeated = Object.entries({ '--user': user, '--env': environment, '--input': options.input });
        const words = repeated.flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
        if (conversation.exists && !session.json)
          printMessage(`To go on: ${session.commandLine('chat', name, '--conversation', id, ...words)}`);
      }
    });
  };

/** Refuses a wrong name before the user has typed anything, and lists the right ones. */
function requireChat(plan: Plan, name: string): void {
  try {
    findChat(plan, name);
  } catch (error) {
    const names = new Set(plan.definitions().flatMap((definition) => (chatOf(definition) ? definition.name : [])));
    const hint = names.size > 0 ? `These have it: ${listFirstFew([...names], 10)}.` : 'Add `chat: true` to one.';
    throw new UserError(`${(error as Error).message} ${hint}`);
  }
}

/** Sends each line that is not blank, once the line before it has its reply. */
async function sendLines(conversation: CommandConversation, signal: AbortSignal): Promise<void> {
  const lines = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY, signal });
  try {
    // `trim` also removes the byte order mark of a file.
    for await (const line of lines) if (line.trim() !== '' && !signal.aborted) await conversation.send(line.trim());
  } finally {
    lines.close();
  }
}
