// Translates the interpreter's requests into commands for the run's workflow. The property names are stored in
// histories: `letter` is a signal, `desk` is the coordinator that it goes to, and `errand` is a call's context.
import { DROPPED } from '../../engine/agent/transcript.ts';
import {
  type ConversationEntry,
  type ConversationUpdate,
  type ReplyPart,
  turnLockOf,
} from '../../engine/chat/conversation.ts';
import type { HostRequest, RequestOf } from '../../engine/host.ts';
import { isRepeatable } from '../../plan/definition.ts';
import { type ConversationAddress, conversationKey, titleOf } from '../../runtime/core/conversations.ts';
import { type OpenRequest, RunInstance } from '../../runtime/core/run-instance.ts';
import { jsonByteLength } from '../payload.ts';
import {
  type ActivityCallContext,
  type ConversationMessage,
  type CoordinatorAddress,
  type CoordinatorSignal,
  MAX_VALUE_BYTES,
  TOO_LARGE_MESSAGE,
  type WorkflowCommand,
} from '../protocol.ts';
import { conversationCoordinatorOf, eventCoordinatorOf, LOCK_COORDINATOR, rateCoordinatorOf } from '../workflow-ids.ts';
import type { RunHistory } from './history.ts';

const MAX_LOCK_NAME_LENGTH = 1_000;
/** One workflow task writes an update twice, beside whatever else it writes. */
const MAX_UPDATE_BYTES = 1_000_000;

/** A run's interpreter on Temporal. The workflow keeps the calls and timers, so this class has nothing to abort. */
export class ReplayedRun extends RunInstance {
  /** The earlier entries of the run's conversation. */
  earlier: RunHistory | undefined;
  /** The latest request for a turn in the conversation. */
  turn: OpenRequest | undefined;

  history(): Iterable<ConversationEntry> {
    return this.earlier?.newestFirst() ?? [];
  }

  /** Turns are given by the conversation's own coordinator, so that conversations do not hold up one another. */
  isTurn(request: HostRequest): boolean {
    const { conversation } = this;
    return request.kind === 'lock' && !!conversation && request.name === turnLockOf(conversationKey(conversation));
  }

  protected createOpenRequest(ordinal: number, request: HostRequest, due: number | undefined): OpenRequest {
    return { ordinal, request, due };
  }

  protected abortRequest(): boolean {
    return false;
  }
}

export const signalCommand = (
  coordinator: CoordinatorAddress,
  message: CoordinatorSignal['message'],
): WorkflowCommand => ({
  do: 'send',
  letter: { desk: coordinator, message },
});

/**
 * Returns the commands that open a request. A call's command is made later, when the workflow can start calls, and a
 * wait for a person needs none.
 */
export function commandsToOpen(instance: ReplayedRun, { request, ordinal }: OpenRequest): WorkflowCommand[] {
  const run = instance.metadata.id;
  switch (request.kind) {
    case 'timer':
      return [{ do: 'time', ordinal, due: request.due }];
    case 'conversation':
      return [updateCommand(instance, request.update, ordinal)];
    case 'lock': {
      if (instance.isTurn(request)) return [conversationCommand(instance, { kind: 'claim', run, ordinal })];
      const { name, key, holding, isCleanup } = request;
      if (name.length > MAX_LOCK_NAME_LENGTH)
        return [
          limitFailureCommand(ordinal, `On Temporal a lock's name has at most ${MAX_LOCK_NAME_LENGTH} characters.`),
        ];
      return [signalCommand(LOCK_COORDINATOR, { kind: 'claim', run, ordinal, name, key, holding, isCleanup })];
    }
    case 'rate':
      return [signalCommand(rateCoordinatorOf(request.tool), { kind: 'join', run, ordinal, rate: request.rate })];
    case 'event':
      return request.events.map((each, choice) =>
        signalCommand(eventCoordinatorOf(each), { kind: 'listen', run, ordinal, choice }),
      );
    default:
      return [];
  }
}

/** Returns the commands that close a request. `took` is the event that ended a wait. */
export function commandsToClose(
  instance: ReplayedRun,
  { request, ordinal }: OpenRequest,
  took?: { choice: number; seq: number },
): WorkflowCommand[] {
  const run = instance.metadata.id;
  switch (request.kind) {
    case 'lock':
      return [unlockCommand(instance, request.key)];
    case 'rate':
      return [signalCommand(rateCoordinatorOf(request.tool), { kind: 'leave', run, ordinal })];
    case 'event':
      return request.events.map((each, choice) =>
        signalCommand(eventCoordinatorOf(each), {
          kind: 'leave',
          run,
          ordinal,
          choice,
          took: took?.choice === choice ? took.seq : undefined,
        }),
      );
    default:
      return [{ do: 'stop', ordinal }];
  }
}

export function unlockCommand(instance: ReplayedRun, key: string): WorkflowCommand {
  const [run, { turn }] = [instance.metadata.id, instance];
  return turn?.request.key === key
    ? conversationCommand(instance, { kind: 'leave', run, ordinal: turn.ordinal })
    : signalCommand(LOCK_COORDINATOR, { kind: 'leave', run, key });
}

export function commandsToEnd(instance: ReplayedRun): WorkflowCommand[] {
  return instance.conversation ? [conversationCommand(instance, { kind: 'end', run: instance.metadata.id })] : [];
}

function conversationCommand({ conversation }: ReplayedRun, message: ConversationMessage): WorkflowCommand {
  return signalCommand(conversationCoordinatorOf(conversation as ConversationAddress), message);
}

function updateCommand(instance: ReplayedRun, whole: ConversationUpdate, ordinal: number): WorkflowCommand {
  const fits = (update: ConversationUpdate): boolean => jsonByteLength(update) <= MAX_UPDATE_BYTES;
  const update = fits(whole) ? whole : withoutResults(whole);
  if (!fits(update))
    return limitFailureCommand(ordinal, "On Temporal a reply and the conversation's state have at most 1 MB together.");
  const { entry } = update;
  const address = instance.conversation as ConversationAddress;
  const about = entry?.role === 'user' ? { ...address, title: titleOf(entry.text) } : undefined;
  return conversationCommand(instance, { kind: 'update', run: instance.metadata.id, ordinal, update, about });
}

/** It is better that later messages miss the results of a reply's calls than that the reply is lost. */
function withoutResults(update: ConversationUpdate): ConversationUpdate {
  const { entry } = update;
  const drop = (part: ReplyPart): ReplyPart => ('agent' in part && part.result ? { ...part, result: DROPPED } : part);
  return entry?.role === 'assistant' ? { ...update, entry: { ...entry, parts: entry.parts.map(drop) } } : update;
}

export function callCommand(
  instance: ReplayedRun,
  request: RequestOf<'call' | 'model'>,
  ordinal: number,
): WorkflowCommand {
  const site = { target: instance.target, step: request.site.address };
  const callContext: ActivityCallContext = {
    release: instance.release.id,
    environment: instance.environment,
    run: instance.metadata,
    site,
  };
  const isCall = request.kind === 'call';
  let input: unknown = isCall ? undefined : request.modelRequest;
  if (isCall) {
    const stored = instance.secrets.scrubber.inputWithReferences(request.input);
    input = stored.input;
    const { tool, attempt, identity, caller, approved } = request;
    callContext.call = {
      tool: tool.name,
      attempt,
      identity,
      caller,
      approved: [...approved],
      references: stored.references,
    };
    if (instance.wasSetAside(request)) callContext.call.wasSetAside = true;
  } else if (request.isSpoken) callContext.isSpoken = true;
  const bytes = jsonByteLength([input, callContext]);
  if (bytes <= MAX_VALUE_BYTES) {
    return {
      do: 'call',
      ordinal,
      input,
      errand: callContext,
      bytes,
      repeatable: !isCall || isRepeatable(request.tool),
    };
  }
  const what = isCall ? `The input of ${request.tool.name}` : 'The conversation';
  return limitFailureCommand(ordinal, `${what} ${TOO_LARGE_MESSAGE}.`);
}

function limitFailureCommand(ordinal: number, message: string): WorkflowCommand {
  return { do: 'answer', ordinal, outcome: { error: { code: 'limit', message } } };
}
