// The workflow of a run. protocol.ts describes the messages that it exchanges, and their stored names such as `shelf`.
import {
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  makeContinueAsNewFunc,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type {
  AdvanceResponse,
  BlobAnswer,
  JournalEntry,
  JournalPage,
  OpenCalls,
  PublishedStatus,
  ReplayCursor,
  RunMemo,
  RunMessage,
  RunWorkflowInput,
  RunWorkflowResult,
} from '../protocol.ts';
import { DECIDE_UPDATE, JOURNAL_QUERY, MESSAGE_SIGNAL, OPEN_CALLS_QUERY, TASK_TIMEOUT } from '../protocol.ts';
import { CallScheduler } from './calls.ts';
import { isHistoryFull, isHistoryLong, TaskBudget } from './history-budget.ts';
import { WorkflowJournal } from './journal.ts';
import { SignalQueue } from './signal-queue.ts';
import { RunTimers } from './timers.ts';

interface InboxItem {
  input: JournalEntry;
  /**
   * The interpreter's response, if an activity used the shortcut. It is valid only while the cursor is still at
   * `token`.
   */
  ahead?: { token: string; progress: AdvanceResponse };
  onApplied?(wasApplied: boolean): void;
}

/**
 * The workflow of one run. It puts the run's inputs in order, sends them to the interpreter, and carries out the
 * commands that come back.
 */
export class RunWorkflow {
  readonly #journal: WorkflowJournal;
  readonly #inbox: InboxItem[] = [];
  readonly #budget = new TaskBudget();
  readonly #signals = new SignalQueue(() => this.#requestIteration());
  readonly #timers = new RunTimers((to, due) =>
    this.#receive({ kind: 'answer', to, outcome: { value: null } }, { at: Math.max(due, Date.now()) }),
  );
  readonly #calls = new CallScheduler((to, result, shortcut) => {
    if ('unbegun' in result) return this.#requestIteration();
    if ('shelf' in result) return this.#receive({ kind: 'shelved', to, shelf: result.shelf });
    const { outcome, ahead } = result;
    const early = ahead && shortcut && { at: ahead.at, ahead: { token: shortcut.token, progress: ahead.progress } };
    this.#receive({ kind: 'answer', to, outcome }, early);
  });
  #status = (workflowInfo().memo as RunMemo).posted;
  #publishedJson = JSON.stringify(this.#status);
  #hasMoreCommands = true;
  #hasMoreCalls = false;
  #needsIteration = false;
  /** How many cancellations the interpreter has yet to process. */
  #pendingCancels = 0;
  #wake: (() => void) | undefined;

  constructor(start: RunWorkflowInput) {
    this.#journal = new WorkflowJournal(start);
    if ('input' in start) this.#receive({ kind: 'start', input: start.input }, { at: start.head.started_at });
  }

  main(): Promise<RunWorkflowResult> {
    setHandler(defineQuery<JournalPage, [number]>(JOURNAL_QUERY), (from) => this.#journal.page(from));
    setHandler(defineQuery<OpenCalls>(OPEN_CALLS_QUERY), () => ({
      ...this.#calls.openCalls,
      isHearingCancel: this.#pendingCancels > 0,
    }));
    setHandler(defineSignal<[RunMessage]>(MESSAGE_SIGNAL), (message) => this.#receiveFromOutside(message));
    setHandler(
      defineUpdate<boolean, [RunMessage]>(DECIDE_UPDATE),
      (message) => !this.#hasEnded && new Promise<boolean>((onApplied) => this.#receiveFromOutside(message, onApplied)),
    );
    // A cancellation through Temporal is handled like any other: calls finish, and steps are undone.
    CancellationScope.current().cancelRequested.catch(() =>
      this.#receiveFromOutside({ kind: 'cancel', by: 'temporal' }),
    );
    return CancellationScope.nonCancellable(() => this.#loop());
  }

  get #hasEnded(): boolean {
    return this.#status.ended_at !== null;
  }

  get #needsInterpreter(): boolean {
    return this.#hasMoreCommands || this.#inbox.length > 0 || (this.#hasMoreCalls && this.#wantsCalls);
  }

  get #wantsCalls(): boolean {
    return !this.#calls.hasBacklog && !isHistoryFull();
  }

  #requestIteration(): void {
    this.#needsIteration = true;
    this.#wake?.();
  }

  /** A deadline that passed while no worker was running takes effect before the messages that came after it. */
  #receiveFromOutside(message: RunMessage, onApplied?: InboxItem['onApplied']): void {
    if (message.kind === 'cancel') this.#pendingCancels++;
    if (message.kind === 'offer' && message.offer) this.#timers.fireUntil(message.offer.sentAt);
    else if (onApplied) this.#timers.fireUntil(Date.now());
    this.#receive(message, { onApplied });
  }

  #receive(
    message: RunMessage | BlobAnswer,
    { at = Date.now(), ...rest }: Omit<InboxItem, 'input'> & { at?: number } = {},
  ): void {
    this.#inbox.push({ input: { ...message, at }, ...rest });
    this.#wake?.();
  }

  async #loop(): Promise<RunWorkflowResult> {
    for (;;) {
      this.#needsIteration = false;
      if (this.#budget.isSpent) await this.#budget.renew();
      if (this.#needsInterpreter) await this.#advance();
      if (this.#hasEnded && !this.#needsInterpreter && this.#signals.isEmpty) return this.#end();
      if (isHistoryLong() && this.#isIdle) await this.#continueAsNew();
      this.#signals.send();
      this.#timers.arm();
      this.#startCalls();
      this.#publish(
        this.#hasEnded || this.#needsInterpreter || !this.#signals.isEmpty ? this.#runningStatus : this.#status,
      );
      if (this.#needsInterpreter || this.#needsIteration) continue;
      // A `condition` would cost each step one more entry into the sandbox.
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
  }

  async #advance(): Promise<void> {
    const ahead = this.#inbox[0]?.ahead;
    const earlyResponse = ahead?.token === this.#journal.cursor?.token ? ahead?.progress : undefined;
    const items = this.#inbox.splice(0, earlyResponse ? 1 : this.#inbox.length);
    const inputs = items.map(({ input }) => input);
    if (earlyResponse) this.#journal.append(inputs, earlyResponse);
    const {
      orders: commands,
      bytes,
      more,
      moreCalls,
      stopped,
      unheeded: ignored,
      posted,
    } = earlyResponse ?? (await this.#journal.advance(inputs, this.#wantsCalls));
    if (!earlyResponse) this.#budget.spend(bytes);
    this.#hasMoreCommands = more;
    this.#hasMoreCalls = moreCalls;
    this.#status = posted;
    for (const [index, { onApplied }] of items.entries()) onApplied?.(!ignored.includes(index));
    for (const command of commands) {
      if (command.do === 'call') this.#calls.add(command);
      else if (command.do === 'time') this.#timers.set(command.ordinal, command.due);
      else if (command.do === 'send') this.#signals.add(command.letter);
      else if (command.do === 'answer')
        this.#receive({ kind: 'answer', to: command.ordinal, outcome: command.outcome });
      else {
        this.#calls.stop(command.ordinal);
        this.#timers.clear(command.ordinal);
      }
    }
    this.#calls.answerStopped(stopped);
    this.#pendingCancels -= inputs.filter(({ kind }) => kind === 'cancel').length;
  }

  #startCalls(): void {
    // No call starts while more commands are pending, since one of them may withdraw it.
    for (let call = this.#calls.next(); call && !this.#hasMoreCommands && !isHistoryFull(); call = this.#calls.next()) {
      if (this.#budget.isSpent) {
        this.#needsIteration = true;
        return;
      }
      this.#budget.spend(call.bytes);
      this.#calls.start(call, this.#needsInterpreter || this.#hasMoreCalls ? undefined : this.#journal.cursor?.token);
    }
  }

  /** The status to publish while there is work left. An ending is published only when the workflow closes. */
  get #runningStatus(): PublishedStatus {
    const { details } = this.#status;
    return { status: 'running', ended_at: null, details: details && { ...details, ending: null } };
  }

  #publish(posted: PublishedStatus): void {
    const text = JSON.stringify(posted);
    if (text !== this.#publishedJson) upsertMemo({ posted });
    this.#publishedJson = text;
  }

  get #isIdle(): boolean {
    return !this.#needsInterpreter && this.#calls.inFlight === 0 && this.#signals.isEmpty;
  }

  /**
   * Returns without continuing if something happens meanwhile. The next execution is sent the unstarted calls and the
   * timers again.
   */
  async #continueAsNew(): Promise<void> {
    await this.#journal.moveToBlob();
    await condition(() => allHandlersFinished() || !this.#isIdle);
    if (!this.#isIdle) return;
    const { head, journal, cursor } = this.#journal;
    const next: RunWorkflowInput = {
      head,
      shelves: journal.shelves,
      shelved: journal.shelved,
      cursor: cursor as ReplayCursor,
    };
    await makeContinueAsNewFunc({ memo: workflowInfo().memo, workflowTaskTimeout: TASK_TIMEOUT.continued })(next);
  }

  async #end(): Promise<RunWorkflowResult> {
    this.#publish(this.#runningStatus);
    const journal = await this.#journal.close();
    await condition(allHandlersFinished);
    this.#publish(this.#status);
    const end: RunWorkflowResult = { posted: this.#status, journal };
    const { status, details } = this.#status;
    const ending = details?.ending;
    if (status === 'completed') return { output: ending?.status === status ? ending.output : undefined, ...end };
    const message = ending && 'error' in ending ? ending.error.message : `The run has ${status}.`;
    throw ApplicationFailure.nonRetryable(message, status, end);
  }
}
